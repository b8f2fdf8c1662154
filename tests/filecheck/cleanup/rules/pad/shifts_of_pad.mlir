// RUN: hloopt --canonicalize=only=shifts_of_pad %s | filecheck %s

// Give each of a stencil's few shifted reads a pad of its own.
func.func @main(%arg0: tensor<6xf32>) -> tensor<6xf32> {
  %0 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
  %1 = stablehlo.pad %arg0, %0, low = [1], high = [1], interior = [0] : (tensor<6xf32>, tensor<f32>) -> tensor<8xf32>
  %2 = stablehlo.slice %1 [0:6] : (tensor<8xf32>) -> tensor<6xf32>
  %3 = stablehlo.slice %1 [2:8] : (tensor<8xf32>) -> tensor<6xf32>
  %4 = stablehlo.multiply %2, %3 : tensor<6xf32>
  return %4 : tensor<6xf32>
}

// CHECK: func.func @main
// CHECK-NEXT:   %0 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
// CHECK-NEXT:   %1 = stablehlo.slice %arg0 [0:5] : (tensor<6xf32>) -> tensor<5xf32>
// CHECK-NEXT:   %2 = stablehlo.pad %1, %0, low = [1], high = [0], interior = [0] : (tensor<5xf32>, tensor<f32>) -> tensor<6xf32>
// CHECK-NEXT:   %3 = stablehlo.slice %arg0 [1:6] : (tensor<6xf32>) -> tensor<5xf32>
// CHECK-NEXT:   %4 = stablehlo.pad %3, %0, low = [0], high = [1], interior = [0] : (tensor<5xf32>, tensor<f32>) -> tensor<6xf32>
// CHECK-NEXT:   %5 = stablehlo.multiply %2, %4 : tensor<6xf32>
// CHECK-NEXT:   return %5 : tensor<6xf32>
// CHECK-NEXT: }
