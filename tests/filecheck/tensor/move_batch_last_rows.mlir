// RUN: hloopt --preprocess --move-batch-last %s | filecheck %s

// The rows of three gain a little with the batch last, and the table would move with them.
func.func private @table(%x: tensor<600xf32>, %y: tensor<512xf32>) -> tensor<600x512xf32> {
  %one = stablehlo.constant dense<1.0> : tensor<f32>
  %0 = stablehlo.broadcast_in_dim %x, dims = [0] : (tensor<600xf32>) -> tensor<600x3xf32>
  %1 = stablehlo.iota dim = 1 : tensor<600x3xf32>
  %2 = stablehlo.multiply %0, %1 : tensor<600x3xf32>
  %3 = stablehlo.sine %2 : tensor<600x3xf32>
  %4 = stablehlo.broadcast_in_dim %3, dims = [0, 2] : (tensor<600x3xf32>) -> tensor<600x512x3xf32>
  %5 = stablehlo.broadcast_in_dim %y, dims = [1] : (tensor<512xf32>) -> tensor<600x512x3xf32>
  %6 = stablehlo.minimum %4, %5 : tensor<600x512x3xf32>
  %7 = stablehlo.reduce(%6 init: %one) applies stablehlo.multiply across dimensions = [2] : (tensor<600x512x3xf32>, tensor<f32>) -> tensor<600x512xf32>
  return %7 : tensor<600x512xf32>
}

func.func private @largest(%table: tensor<600x512xf32>) -> tensor<600xf32> {
  %zero = stablehlo.constant dense<0.0> : tensor<f32>
  %0 = stablehlo.reduce(%table init: %zero) applies stablehlo.maximum across dimensions = [1] : (tensor<600x512xf32>, tensor<f32>) -> tensor<600xf32>
  return %0 : tensor<600xf32>
}

// CHECK-LABEL: @read_whole
// CHECK:         tensor<512x600xf32>
func.func @read_whole(%x: tensor<600xf32>, %y: tensor<512xf32>) -> tensor<600xf32> {
  %table = call @table(%x, %y) : (tensor<600xf32>, tensor<512xf32>) -> tensor<600x512xf32>
  %0 = call @largest(%table) : (tensor<600x512xf32>) -> tensor<600xf32>
  return %0 : tensor<600xf32>
}

// CHECK-LABEL: @each_row_written
// CHECK:         tensor.insert_slice {{.*}} into tensor<600x512xf32>
func.func @each_row_written(%x: tensor<600xf32>, %y: tensor<512xf32>) -> tensor<600xf32> {
  %zero = stablehlo.constant dense<0> : tensor<i32>
  %one = stablehlo.constant dense<1> : tensor<i32>
  %n = stablehlo.constant dense<600> : tensor<i32>
  %table = call @table(%x, %y) : (tensor<600xf32>, tensor<512xf32>) -> tensor<600x512xf32>
  %row = stablehlo.reshape %y : (tensor<512xf32>) -> tensor<1x512xf32>
  %r:2 = stablehlo.while(%i = %one, %t = %table) : tensor<i32>, tensor<600x512xf32>
  cond {
    %0 = stablehlo.compare LT, %i, %n : (tensor<i32>, tensor<i32>) -> tensor<i1>
    stablehlo.return %0 : tensor<i1>
  } do {
    %0 = stablehlo.dynamic_update_slice %t, %row, %i, %zero : (tensor<600x512xf32>, tensor<1x512xf32>, tensor<i32>, tensor<i32>) -> tensor<600x512xf32>
    %1 = stablehlo.add %i, %one : tensor<i32>
    stablehlo.return %1, %0 : tensor<i32>, tensor<600x512xf32>
  }
  %2 = call @largest(%r#1) : (tensor<600x512xf32>) -> tensor<600xf32>
  return %2 : tensor<600xf32>
}

// CHECK-LABEL: @rows_looked_up
// CHECK:         tensor.extract {{.*}} : tensor<600x512xf32>
func.func @rows_looked_up(%x: tensor<600xf32>, %y: tensor<512xf32>, %i: tensor<600x1xi32>) -> tensor<600xf32> {
  %table = call @table(%x, %y) : (tensor<600xf32>, tensor<512xf32>) -> tensor<600x512xf32>
  %0 = "stablehlo.gather"(%table, %i) <{
    dimension_numbers = #stablehlo.gather<offset_dims = [1], collapsed_slice_dims = [0], start_index_map = [0], index_vector_dim = 1>,
    slice_sizes = array<i64: 1, 512>
  }> : (tensor<600x512xf32>, tensor<600x1xi32>) -> tensor<600x512xf32>
  %1 = call @largest(%0) : (tensor<600x512xf32>) -> tensor<600xf32>
  return %1 : tensor<600xf32>
}
