// RUN: hloopt --canonicalize=only=known_digits %s | filecheck %s

// The digits of a constant are constants, one of size 1 is 0, and an only one is the index.
func.func @main(%arg0: i1, %arg1: i1) -> index {
  %0 = arith.index_castui %arg0 : i1 to index
  %1 = arith.index_castui %arg1 : i1 to index
  %2:3 = affine.delinearize_index %0 into (3, 1, 1) : index, index, index
  return %2#0 : index
}

// CHECK: func.func @main
// CHECK-NEXT:   %0 = arith.index_castui %arg0 : i1 to index
// CHECK-NEXT:   return %0 : index
// CHECK-NEXT: }
