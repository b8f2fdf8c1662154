// RUN: hloopt --preprocess --read-layers-in-place --canonicalize %s | filecheck %s

// CHECK-LABEL: @argument
// CHECK:       %[[LAYER:.*]] = tensor.extract_slice %arg0[%{{.*}}, 0, 0] [1, 32, 16]
// CHECK:       linalg.generic {{.*}} ins(%arg2, %[[LAYER]] :
func.func @argument(%stack: tensor<3x32x16xf32>, %at: tensor<i32>, %x: tensor<8x32xf32>)
    -> tensor<8x16xf32> {
  %zero = stablehlo.constant dense<0> : tensor<i32>
  %0 = stablehlo.dynamic_slice %stack, %at, %zero, %zero, sizes = [1, 32, 16]
      : (tensor<3x32x16xf32>, tensor<i32>, tensor<i32>, tensor<i32>) -> tensor<1x32x16xf32>
  %1 = stablehlo.reshape %0 : (tensor<1x32x16xf32>) -> tensor<32x16xf32>
  %2 = stablehlo.dot %x, %1 : (tensor<8x32xf32>, tensor<32x16xf32>) -> tensor<8x16xf32>
  return %2 : tensor<8x16xf32>
}

// A part of a layer is still copied.
// CHECK-LABEL: @window
// CHECK:       tensor.extract %arg0[
func.func @window(%stack: tensor<3x40x16xf32>, %at: tensor<i32>, %x: tensor<8x32xf32>)
    -> tensor<8x16xf32> {
  %0 = stablehlo.dynamic_slice %stack, %at, %at, %at, sizes = [1, 32, 16]
      : (tensor<3x40x16xf32>, tensor<i32>, tensor<i32>, tensor<i32>) -> tensor<1x32x16xf32>
  %1 = stablehlo.reshape %0 : (tensor<1x32x16xf32>) -> tensor<32x16xf32>
  %2 = stablehlo.dot %x, %1 : (tensor<8x32xf32>, tensor<32x16xf32>) -> tensor<8x16xf32>
  return %2 : tensor<8x16xf32>
}
