// RUN: hloopt --preprocess --fuse-widening --cleanup %s | filecheck %s

// CHECK-LABEL: @scaled_weights
// CHECK-NOT: tensor<16x8xf32>
// CHECK: ins(%arg0, %arg1, %arg2 : tensor<4x16xf32>, tensor<16x8xi8>, tensor<8xf32>)
// CHECK: arith.sitofp
func.func @scaled_weights(%x: tensor<4x16xf32>, %w: tensor<16x8xi8>, %s: tensor<8xf32>) -> tensor<4x8xf32> {
  %0 = stablehlo.convert %w : (tensor<16x8xi8>) -> tensor<16x8xf32>
  %1 = stablehlo.broadcast_in_dim %s, dims = [1] : (tensor<8xf32>) -> tensor<16x8xf32>
  %2 = stablehlo.multiply %0, %1 : tensor<16x8xf32>
  %3 = stablehlo.dot_general %x, %2, contracting_dims = [1] x [0] : (tensor<4x16xf32>, tensor<16x8xf32>) -> tensor<4x8xf32>
  return %3 : tensor<4x8xf32>
}

// CHECK-LABEL: @quantised_activations
// CHECK: ins(%{{.*}}, %arg1 : tensor<4x16xi8>, tensor<16x8xi8>)
// CHECK-DAG: arith.extui
// CHECK-DAG: arith.extsi
func.func @quantised_activations(%x: tensor<4x16xf32>, %w: tensor<16x8xi8>) -> tensor<4x8xi32> {
  %0 = stablehlo.convert %x : (tensor<4x16xf32>) -> tensor<4x16xui8>
  %1 = stablehlo.convert %0 : (tensor<4x16xui8>) -> tensor<4x16xi32>
  %2 = stablehlo.convert %w : (tensor<16x8xi8>) -> tensor<16x8xi32>
  %3 = stablehlo.dot_general %1, %2, contracting_dims = [1] x [0] : (tensor<4x16xi32>, tensor<16x8xi32>) -> tensor<4x8xi32>
  return %3 : tensor<4x8xi32>
}
