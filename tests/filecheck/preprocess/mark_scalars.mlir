// RUN: hloopt --mark-scalars %s | filecheck %s
// RUN: hloopt --preprocess %s | filecheck %s --check-prefix=LOWERED

// Outside a loop, only what has one or two elements is marked.
// CHECK-LABEL: @straight
// CHECK-NEXT:    stablehlo.negate %arg0 {hloopt.scalars = 2 : i64} : tensor<f32>
// CHECK-NEXT:    stablehlo.negate %arg1 : tensor<3xf32>
func.func @straight(%x: tensor<f32>, %y: tensor<3xf32>) -> (tensor<f32>, tensor<3xf32>) {
  %0 = stablehlo.negate %x : tensor<f32>
  %1 = stablehlo.negate %y : tensor<3xf32>
  return %0, %1 : tensor<f32>, tensor<3xf32>
}

// Fusion computes just the one exponential.
// CHECK-LABEL: @one_of_many
// CHECK-NOT:     hloopt.scalars
func.func @one_of_many(%x: tensor<999xf32>, %i: tensor<i32>) -> tensor<1xf32> {
  %0 = stablehlo.exponential %x : tensor<999xf32>
  %1 = stablehlo.dynamic_slice %0, %i, sizes = [1] : (tensor<999xf32>, tensor<i32>) -> tensor<1xf32>
  return %1 : tensor<1xf32>
}

// CHECK-LABEL: @loop
// CHECK:         stablehlo.multiply {{.*}} {hloopt.scalars = 16 : i64} : tensor<3xf32>
// CHECK-NEXT:    stablehlo.multiply {{[^{]*}} : tensor<17xf32>
// LOWERED-LABEL: @loop
// LOWERED:         scf.while {{.*}} -> (f32, f32, f32, tensor<17xf32>)
// LOWERED:         tensor.from_elements
func.func @loop(%x: tensor<3xf32>, %y: tensor<17xf32>, %end: tensor<f32>) -> (tensor<3xf32>, tensor<17xf32>) {
  %r:2 = stablehlo.while(%a = %x, %b = %y) : tensor<3xf32>, tensor<17xf32>
  cond {
    %0 = stablehlo.dot_general %a, %a, contracting_dims = [0] x [0] : (tensor<3xf32>, tensor<3xf32>) -> tensor<f32>
    %1 = stablehlo.compare LT, %0, %end : (tensor<f32>, tensor<f32>) -> tensor<i1>
    stablehlo.return %1 : tensor<i1>
  } do {
    %0 = stablehlo.multiply %a, %a : tensor<3xf32>
    %1 = stablehlo.multiply %b, %b : tensor<17xf32>
    stablehlo.return %0, %1 : tensor<3xf32>, tensor<17xf32>
  }
  return %r#0, %r#1 : tensor<3xf32>, tensor<17xf32>
}
