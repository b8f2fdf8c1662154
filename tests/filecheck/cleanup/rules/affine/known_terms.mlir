// RUN: hloopt --canonicalize=only=known_terms %s | filecheck %s

// Leave out the digits that add nothing, and add up constant ones.
func.func @main(%arg0: i1, %arg1: i1) -> index {
  %0 = arith.index_castui %arg0 : i1 to index
  %1 = arith.index_castui %arg1 : i1 to index
  %2 = arith.constant 0 : index
  %3 = affine.linearize_index [%2, %0, %1] by (3, 4) : index
  return %3 : index
}

// CHECK: func.func @main
// CHECK-NEXT:   %0 = arith.index_castui %arg0 : i1 to index
// CHECK-NEXT:   %1 = arith.index_castui %arg1 : i1 to index
// CHECK-NEXT:   %2 = affine.linearize_index [%0, %1] by (3, 4) : index
// CHECK-NEXT:   return %2 : index
// CHECK-NEXT: }
