// RUN: hloopt --canonicalize=only=digits_of_digits %s | filecheck %s

// The last digits come from the last of those that made the index, if their sizes agree.
func.func @main(%arg0: i1, %arg1: i1) -> index {
  %0 = arith.index_castui %arg0 : i1 to index
  %1 = arith.index_castui %arg1 : i1 to index
  %2 = affine.linearize_index disjoint [%0, %1] by (2, 64) : index
  %3:3 = affine.delinearize_index %2 into (2, 8, 8) : index, index, index
  return %3#2 : index
}

// CHECK: func.func @main
// CHECK-NEXT:   %0 = arith.index_castui %arg1 : i1 to index
// CHECK-NEXT:   %1:2 = affine.delinearize_index %0 into (8, 8) : index, index
// CHECK-NEXT:   return %1#1 : index
// CHECK-NEXT: }
