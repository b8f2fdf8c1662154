// RUN: hloopt --canonicalize=only=index_compared_with_itself %s | filecheck %s

// An index equals itself.
func.func @main(%arg0: index) -> i1 {
  %0 = index.cmp sle(%arg0, %arg0)
  return %0 : i1
}

// CHECK: func.func @main
// CHECK-NEXT:   %0 = arith.constant true
// CHECK-NEXT:   return %0 : i1
// CHECK-NEXT: }
