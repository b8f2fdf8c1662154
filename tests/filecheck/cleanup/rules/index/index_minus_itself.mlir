// RUN: hloopt --canonicalize=only=index_minus_itself %s | filecheck %s

// An index cancels itself.
func.func @main(%arg0: index) -> index {
  %0 = index.sub %arg0, %arg0
  return %0 : index
}

// CHECK: func.func @main
// CHECK-NEXT:   %0 = arith.constant 0 : index
// CHECK-NEXT:   return %0 : index
// CHECK-NEXT: }
