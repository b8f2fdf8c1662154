// RUN: hloopt --canonicalize=only=index_constant %s | filecheck %s

// Give a constant its usual form.
func.func @main() -> index {
  %0 = index.constant 3
  return %0 : index
}

// CHECK: func.func @main
// CHECK-NEXT:   %0 = arith.constant 3 : index
// CHECK-NEXT:   return %0 : index
// CHECK-NEXT: }
