// RUN: hloopt --canonicalize=only=digits_put_together %s | filecheck %s

// Neighbouring digits of an index that are joined again need not have been split.
func.func @main(%arg0: i1, %arg1: i1) -> index {
  %0 = arith.index_castui %arg0 : i1 to index
  %1 = arith.index_castui %arg1 : i1 to index
  %2:2 = affine.delinearize_index %0 into (3, 4) : index, index
  %3 = affine.linearize_index [%1, %2#0, %2#1] by (2, 3, 4) : index
  return %3 : index
}

// CHECK: func.func @main
// CHECK-NEXT:   %0 = arith.index_castui %arg0 : i1 to index
// CHECK-NEXT:   %1 = arith.index_castui %arg1 : i1 to index
// CHECK-NEXT:   %2 = affine.linearize_index [%1, %0] by (2, 12) : index
// CHECK-NEXT:   return %2 : index
// CHECK-NEXT: }
