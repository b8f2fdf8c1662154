// RUN: hloopt --split-input-file --verify-diagnostics %s

func.func @f() {
  %s = stablehlo.constant dense<[3, 5]> : tensor<2xi32>
  // expected-error@+1 {{is given the shape [3, 5]}}
  %0 = stablehlo.dynamic_iota %s, dim = 0 : (tensor<2xi32>) -> tensor<?x4xf32>
  return
}

// -----

func.func @f(%x: tensor<6xf32>) {
  %s = stablehlo.constant dense<[3, 5]> : tensor<2xi32>
  // expected-error@+1 {{turns 6 elements into 15}}
  %0 = stablehlo.dynamic_reshape %x, %s : (tensor<6xf32>, tensor<2xi32>) -> tensor<?x?xf32>
  return
}

// -----

!s = tensor<1xi32>
func.func @f(%x: tensor<6xf32>, %v: tensor<f32>) {
  %s = stablehlo.constant dense<1> : tensor<1xi32>
  // expected-error@+1 {{is given the shape [13]}}
  %0 = stablehlo.dynamic_pad %x, %v, %s, %s, %s : (tensor<6xf32>, tensor<f32>, !s, !s, !s) -> tensor<8xf32>
  return
}

// -----

func.func @f(%x: tensor<6xf32>, %i: tensor<1xi32>) {
  %s = stablehlo.constant dense<7> : tensor<1xi32>
  // expected-error@+1 {{slice_sizes within its operand's shape}}
  %0 = "stablehlo.dynamic_gather"(%x, %i, %s) {dimension_numbers = #stablehlo.gather<offset_dims = [0], start_index_map = [0]>} : (tensor<6xf32>, tensor<1xi32>, tensor<1xi32>) -> tensor<?xf32>
  return
}

// -----

!a = tensor<?xf32, #stablehlo.bounds<4>>
!b = tensor<5xf32>
func.func @f(%x: !a) {
  // expected-error@+1 {{takes 0:5 from}}
  %0 = stablehlo.slice %x [0:5] : (!a) -> !b
  return
}

// -----

func.func @f(%x: tensor<6xf32>) {
  // expected-error@+1 {{an operand 1 for its alias}}
  %0 = stablehlo.custom_call @g(%x) {output_operand_aliases = [#stablehlo.output_operand_alias<output_tuple_indices = [], operand_index = 1, operand_tuple_indices = []>]} : (tensor<6xf32>) -> tensor<6xf32>
  return
}

// -----

func.func @f(%x: tensor<6xf32>) {
  // expected-error@+1 {{a member 0 in tensor<6xf32>}}
  %0 = stablehlo.custom_call @g(%x) {output_operand_aliases = [#stablehlo.output_operand_alias<output_tuple_indices = [0], operand_index = 0, operand_tuple_indices = []>]} : (tensor<6xf32>) -> tensor<6xf32>
  return
}

// -----

func.func @f(%x: tensor<6xf32>) {
  // expected-error@+1 {{one type in an alias}}
  %0 = stablehlo.custom_call @g(%x) {output_operand_aliases = [#stablehlo.output_operand_alias<output_tuple_indices = [], operand_index = 0, operand_tuple_indices = []>]} : (tensor<6xf32>) -> tensor<6xi32>
  return
}

// -----

func.func @f(%x: tensor<6xf32>) {
  // expected-error@+1 {{a dictionary as backend_config}}
  %0 = stablehlo.custom_call @g(%x) {backend_config = {}} : (tensor<6xf32>) -> tensor<6xf32>
  return
}

// -----

func.func @f(%x: tensor<6xf32>) {
  // expected-error@+1 {{1 entries in result_layouts}}
  %0 = stablehlo.custom_call @g(%x) {operand_layouts = [dense<0> : tensor<1xindex>], result_layouts = []} : (tensor<6xf32>) -> tensor<6xf32>
  return
}

// -----

func.func @f(%x: tensor<6xf32>, %r: tensor<2xi32>) {
  // expected-error@+1 {{their roots in a tensor<1xi32>}}
  %0 = "stablehlo.collective_broadcast"(%x, %r) {has_dynamic_root, replica_groups = dense<[[0, 1]]> : tensor<1x2xi64>} : (tensor<6xf32>, tensor<2xi32>) -> tensor<6xf32>
  return
}

// -----

func.func @f(%x: tensor<6xf32>) {
  // expected-error@+1 {{groups of split_count ids}}
  %0 = "stablehlo.all_to_all"(%x) {concat_dimension = 0, split_count = 3, split_dimension = 0, replica_groups = dense<[[0, 1]]> : tensor<1x2xi64>} : (tensor<6xf32>) -> tensor<6xf32>
  return
}

// -----

!t = !stablehlo.token
func.func @f(%t: !t) {
  // expected-error@+1 {{a channel of type 1 to reach a device}}
  %0 = "stablehlo.send"(%t) {channel_handle = #stablehlo.channel_handle<handle = 1, type = 2>} : (!t) -> !t
  return
}

// -----

!a = tensor<2x2xf32>
!b = tensor<2x2xi32>
!c = tensor<2x2xf32>
func.func @f(%x: !a, %y: !b) {
  // expected-error@+1 {{one element type for lhs and rhs}}
  %0 = stablehlo.convolution(%x, %y) dim_numbers = [b, f]x[i, o]->[b, f], window = {} {batch_group_count = 1 : i64, feature_group_count = 1 : i64} : (!a, !b) -> !c
  return
}

// -----

func.func @f(%s: tensor<?xi32>) {
  // expected-error@+1 {{needs 1 integers in output_shape}}
  %0 = stablehlo.dynamic_iota %s, dim = 0 : (tensor<?xi32>) -> tensor<?xf32>
  return
}

// -----

!short = tensor<?xf32, #stablehlo.bounds<2>>
func.func @f(%x: tensor<3xf32>, %y: !short) {
  // expected-error@+1 {{needs one shape for its operands}}
  %0 = stablehlo.maximum %x, %y : (tensor<3xf32>, !short) -> tensor<3xf32>
  return
}
