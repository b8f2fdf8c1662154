// RUN: hloopt --canonicalize=only=two_transposed_views %s | filecheck %s

// Two transposes are none or one.
func.func @main(%arg0: memref<2x3xf32>) -> f32 {
  %0 = arith.constant 1 : index
  %1 = memref.transpose %arg0 (d0, d1) -> (d1, d0) : memref<2x3xf32> to memref<3x2xf32, strided<[1, 3]>>
  %2 = memref.transpose %1 (d0, d1) -> (d1, d0) : memref<3x2xf32, strided<[1, 3]>> to memref<2x3xf32>
  %3 = memref.load %2[%0, %0] : memref<2x3xf32>
  return %3 : f32
}

// CHECK: func.func @main
// CHECK-NEXT:   %0 = arith.constant 1 : index
// CHECK-NEXT:   %1 = memref.load %arg0[%0, %0] : memref<2x3xf32>
// CHECK-NEXT:   return %1 : f32
// CHECK-NEXT: }
