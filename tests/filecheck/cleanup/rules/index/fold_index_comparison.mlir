// RUN: hloopt --canonicalize=only=fold_index_comparison %s | filecheck %s

// Compare two constants.
func.func @main() -> i1 {
  %0 = arith.constant 3 : index
  %1 = index.cmp ult(%0, %0)
  return %1 : i1
}

// CHECK: func.func @main
// CHECK-NEXT:   %0 = arith.constant false
// CHECK-NEXT:   return %0 : i1
// CHECK-NEXT: }
