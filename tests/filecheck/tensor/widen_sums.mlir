// RUN: hloopt --widen-sums %s | filecheck %s

// CHECK-LABEL: @rounded_once
// CHECK:         arith.extf
// CHECK:         "reduction"
// CHECK:           arith.mulf {{.*}} : f32
// CHECK-NEXT:      arith.addf {{.*}} : f32
// CHECK:         } -> tensor<4x4xf32>
// CHECK:         arith.truncf
func.func @rounded_once(%a: tensor<4x8xbf16>, %b: tensor<8x4xbf16>, %c: tensor<4x4xbf16>) -> tensor<4x4xbf16> {
  %0 = linalg.matmul ins(%a, %b : tensor<4x8xbf16>, tensor<8x4xbf16>) outs(%c : tensor<4x4xbf16>) -> tensor<4x4xbf16>
  return %0 : tensor<4x4xbf16>
}

// CHECK-LABEL: @a_maximum_does_not_round
// CHECK-NOT:     f32
func.func @a_maximum_does_not_round(%x: memref<8xf16>, %top: memref<f16>) {
  linalg.reduce { arith.maximumf } ins(%x : memref<8xf16>) outs(%top : memref<f16>) dimensions = [0]
  return
}
