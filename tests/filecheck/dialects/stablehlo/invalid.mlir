// RUN: hloopt --split-input-file --verify-diagnostics %s

func.func @f(%x: tensor<2x?xf32>, %y: tensor<3x4xf32>) {
  // expected-error@+1 {{needs one shape for its operands}}
  %0 = stablehlo.add %x, %y : (tensor<2x?xf32>, tensor<3x4xf32>) -> tensor<3x4xf32>
  return
}

// -----

func.func @f(%x: tensor<*xf32>) {
  // expected-error@+1 {{works on ranked tensors of numbers, not tensor<*xf32>}}
  %0 = stablehlo.abs %x : tensor<*xf32>
  return
}

// -----

func.func @f(%x: tensor<2xf32, #stablehlo.bounds<4>>) {
  // expected-error@+1 {{needs bounds only on the ? of}}
  %0 = stablehlo.abs %x : tensor<2xf32, #stablehlo.bounds<4>>
  return
}

// -----

func.func @f(%x: tensor<3xf32>) {
  // expected-error@+1 {{needs a scale for each index of the quantized dimension}}
  %0 = stablehlo.uniform_quantize %x : (tensor<3xf32>) -> tensor<3x!quant.uniform<i8:f32:0, {0.5, 0.25}>>
  return
}

// -----

func.func @f(%x: tensor<2x3xf32>) {
  // expected-error@+1 {{turns 6 elements into 5}}
  %0 = stablehlo.reshape %x : (tensor<2x3xf32>) -> tensor<5xf32>
  return
}

// -----

func.func @f(%x: tensor<2xf32>) {
  // expected-error@+1 {{cannot stretch size 2 to 3}}
  %0 = stablehlo.broadcast_in_dim %x, dims = [1] : (tensor<2xf32>) -> tensor<2x3xf32>
  return
}

// -----

func.func @f(%x: tensor<2x2xf32>) {
  // expected-error@+1 {{repeats a dimension in dims}}
  %0 = stablehlo.transpose %x, dims = [0, 0] : (tensor<2x2xf32>) -> tensor<2x2xf32>
  return
}

// -----

func.func @f(%x: tensor<2xf32>) {
  // expected-error@+1 {{takes 1:3 from tensor<2xf32>}}
  %0 = stablehlo.slice %x [1:3] : (tensor<2xf32>) -> tensor<2xf32>
  return
}

// -----

func.func @f(%x: tensor<2xf32>, %s: tensor<f32>) {
  // expected-error@+1 {{gives (tensor<4xf32>), not the written (tensor<3xf32>)}}
  %0 = stablehlo.pad %x, %s, low = [1], high = [0], interior = [1] : (tensor<2xf32>, tensor<f32>) -> tensor<3xf32>
  return
}

// -----

func.func @f(%x: tensor<2x3xf32>) {
  // expected-error@+1 {{has contracting dimensions of sizes [3] and [2]}}
  %0 = stablehlo.dot_general %x, %x, contracting_dims = [1] x [0] : (tensor<2x3xf32>, tensor<2x3xf32>) -> tensor<2x3xf32>
  return
}

// -----

func.func @f(%x: tensor<1x4xf32>, %w: tensor<2x2xf32>) {
  // expected-error@+1 {{has 4 input features, not 2}}
  %0 = stablehlo.convolution(%x, %w) dim_numbers = [b, f]x[i, o]->[b, f], window = {} {batch_group_count = 1, feature_group_count = 1} : (tensor<1x4xf32>, tensor<2x2xf32>) -> tensor<1x2xf32>
  return
}

// -----

func.func @f(%x: tensor<2xf32>, %s: tensor<f32>) {
  // expected-error@+1 {{has 1 in dimensions, but the rank is 1}}
  %0 = stablehlo.reduce(%x init: %s) applies stablehlo.add across dimensions = [1] : (tensor<2xf32>, tensor<f32>) -> tensor<f32>
  return
}

// -----

func.func @f(%x: tensor<4xf32>, %at: tensor<1xi32>) {
  // expected-error@+1 {{needs a slice size of at most 1 in dimension 0}}
  %0 = "stablehlo.gather"(%x, %at) {dimension_numbers = #stablehlo.gather<collapsed_slice_dims = [0], start_index_map = [0]>, slice_sizes = array<i64: 2>} : (tensor<4xf32>, tensor<1xi32>) -> tensor<f32>
  return
}

// -----

func.func @f(%s: tensor<f32>) {
  // expected-error@+1 {{needs its condition to be (tensor<f32>) -> tensor<i1>}}
  %0 = stablehlo.while(%a = %s) : tensor<f32> cond { stablehlo.return %a : tensor<f32> } do { stablehlo.return %a : tensor<f32> }
  return
}

// -----

func.func @f(%c: tensor<i1>) {
  // expected-error@+1 {{needs exactly one block in each region}}
  "stablehlo.if"(%c) ({}, {}) : (tensor<i1>) -> ()
  return
}

// -----

func.func @f(%x: tensor<2xf32>) {
  // expected-error@+1 {{needs each replica at most once in its groups}}
  %0 = "stablehlo.all_gather"(%x) {all_gather_dim = 0, replica_groups = dense<0> : tensor<1x2xi64>} : (tensor<2xf32>) -> tensor<4xf32>
  return
}

// -----

func.func @f(%x: tensor<2xf32>, %y: tensor<3xf32>) {
  // expected-error@+1 {{needs shapes that broadcast}}
  %0 = chlo.broadcast_add %x, %y : (tensor<2xf32>, tensor<3xf32>) -> tensor<3xf32>
  return
}

// -----

func.func @f(%x: tensor<2xf32>) {
  // expected-error@+1 {{needs no tolerances in the mode HIGHEST}}
  %0 = stablehlo.exponential %x {result_accuracy = #stablehlo.result_accuracy<ulps = 2, mode = #stablehlo.result_accuracy_mode<HIGHEST>>} : tensor<2xf32>
  return
}

// -----

func.func @f(%x: tensor<2xf32>) {
  // expected-error@+1 {{needs tolerances that are not negative}}
  %0 = stablehlo.exponential %x {result_accuracy = #stablehlo.result_accuracy<atol = -1.0, mode = #stablehlo.result_accuracy_mode<TOLERANCE>>} : tensor<2xf32>
  return
}

// -----

func.func @f(%x: tensor<2xf32>) {
  // expected-error@+1 {{a well-formed #stablehlo.result_accuracy}}
  %0 = stablehlo.exponential %x {result_accuracy = #stablehlo.result_accuracy<mode = #stablehlo.result_accuracy_mode<HIGEST>>} : tensor<2xf32>
  return
}
