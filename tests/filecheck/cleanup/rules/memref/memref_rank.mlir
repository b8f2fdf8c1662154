// RUN: hloopt --canonicalize=only=memref_rank %s | filecheck %s

// Take the rank from the type.
func.func @main(%arg0: memref<6xf32>) -> index {
  %0 = arith.constant 0 : index
  %1 = memref.rank %arg0 : memref<6xf32>
  return %1 : index
}

// CHECK: func.func @main
// CHECK-NEXT:   %0 = arith.constant 1 : index
// CHECK-NEXT:   return %0 : index
// CHECK-NEXT: }
