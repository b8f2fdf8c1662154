// RUN: hloopt --preprocess %s | filecheck %s

// The loop writes rows 2, 1 and 0. That leaves nothing of %x, but the last row of %y.
// CHECK:      %[[BLANK:.*]] = tensor.empty() : tensor<3x32xf32>
// CHECK-NEXT: scf.while ({{.*}} = %[[BLANK]], %{{.*}} = %arg1)
func.func @main(%x: tensor<3x32xf32>, %y: tensor<4x32xf32>, %row: tensor<1x32xf32>) -> (tensor<3x32xf32>, tensor<4x32xf32>) {
  %0 = stablehlo.constant dense<0> : tensor<i32>
  %1 = stablehlo.constant dense<1> : tensor<i32>
  %2 = stablehlo.constant dense<2> : tensor<i32>
  %3 = stablehlo.constant dense<3> : tensor<i32>
  %r:3 = stablehlo.while(%i = %0, %a = %x, %b = %y) : tensor<i32>, tensor<3x32xf32>, tensor<4x32xf32>
  cond {
    %more = stablehlo.compare LT, %i, %3 : (tensor<i32>, tensor<i32>) -> tensor<i1>
    stablehlo.return %more : tensor<i1>
  } do {
    %at = stablehlo.subtract %2, %i : tensor<i32>
    %c = stablehlo.dynamic_update_slice %a, %row, %at, %0 : (tensor<3x32xf32>, tensor<1x32xf32>, tensor<i32>, tensor<i32>) -> tensor<3x32xf32>
    %d = stablehlo.dynamic_update_slice %b, %row, %at, %0 : (tensor<4x32xf32>, tensor<1x32xf32>, tensor<i32>, tensor<i32>) -> tensor<4x32xf32>
    %next = stablehlo.add %i, %1 : tensor<i32>
    stablehlo.return %next, %c, %d : tensor<i32>, tensor<3x32xf32>, tensor<4x32xf32>
  }
  return %r#1, %r#2 : tensor<3x32xf32>, tensor<4x32xf32>
}
