// RUN: hloopt --move-channels-last %s | filecheck %s

// CHECK-LABEL: @chain
// CHECK:         stablehlo.convolution(%arg0, %arg1) dim_numbers = [b, f, 0]x[o, i, 0]->[b, 0, f]
// CHECK-NEXT:    stablehlo.tanh %{{.*}} : tensor<1x18x8xf32>
// CHECK-NEXT:    stablehlo.convolution({{.*}}) dim_numbers = [b, 0, f]x[o, i, 0]->[b, 0, f]
// CHECK-NEXT:    stablehlo.transpose %{{.*}}, dims = [0, 2, 1]
// CHECK-NEXT:    return
func.func @chain(%x: tensor<1x2x20xf32>, %v: tensor<8x2x3xf32>, %w: tensor<9x8x3xf32>) -> tensor<1x9x16xf32> {
  %0 = stablehlo.convolution(%x, %v) dim_numbers = [b, f, 0]x[o, i, 0]->[b, f, 0], window = {} {batch_group_count = 1 : i64, feature_group_count = 1 : i64} : (tensor<1x2x20xf32>, tensor<8x2x3xf32>) -> tensor<1x8x18xf32>
  %1 = stablehlo.tanh %0 : tensor<1x8x18xf32>
  %2 = stablehlo.convolution(%1, %w) dim_numbers = [b, f, 0]x[o, i, 0]->[b, f, 0], window = {} {batch_group_count = 1 : i64, feature_group_count = 1 : i64} : (tensor<1x8x18xf32>, tensor<9x8x3xf32>) -> tensor<1x9x16xf32>
  return %2 : tensor<1x9x16xf32>
}

// CHECK-LABEL: @alone
// CHECK-NOT:     stablehlo.transpose
func.func @alone(%x: tensor<1x2x20xf32>, %v: tensor<8x2x3xf32>) -> tensor<1x8x18xf32> {
  %0 = stablehlo.convolution(%x, %v) dim_numbers = [b, f, 0]x[o, i, 0]->[b, f, 0], window = {} {batch_group_count = 1 : i64, feature_group_count = 1 : i64} : (tensor<1x2x20xf32>, tensor<8x2x3xf32>) -> tensor<1x8x18xf32>
  return %0 : tensor<1x8x18xf32>
}
