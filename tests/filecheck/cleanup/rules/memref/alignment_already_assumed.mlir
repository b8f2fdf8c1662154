// RUN: hloopt --canonicalize=only=alignment_already_assumed %s | filecheck %s

// An alignment follows from a multiple of it.
func.func @main(%arg0: memref<6xf32>) -> f32 {
  %0 = arith.constant 0 : index
  %1 = memref.assume_alignment %arg0, 4 : memref<6xf32>
  %2 = memref.assume_alignment %1, 2 : memref<6xf32>
  %3 = memref.load %2[%0] : memref<6xf32>
  return %3 : f32
}

// CHECK: func.func @main
// CHECK-NEXT:   %0 = arith.constant 0 : index
// CHECK-NEXT:   %1 = memref.assume_alignment %arg0, 4 : memref<6xf32>
// CHECK-NEXT:   %2 = memref.load %1[%0] : memref<6xf32>
// CHECK-NEXT:   return %2 : f32
// CHECK-NEXT: }
