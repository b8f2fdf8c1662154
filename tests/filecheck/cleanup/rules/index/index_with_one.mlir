// RUN: hloopt --canonicalize=only=index_with_one %s | filecheck %s

// Multiplying or dividing by one changes nothing.
func.func @main(%arg0: index) -> index {
  %0 = arith.constant 1 : index
  %1 = index.divs %arg0, %0
  return %1 : index
}

// CHECK: func.func @main
// CHECK-NEXT:   return %arg0 : index
// CHECK-NEXT: }
