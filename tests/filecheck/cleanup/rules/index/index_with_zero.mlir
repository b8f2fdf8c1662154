// RUN: hloopt --canonicalize=only=index_with_zero %s | filecheck %s

// Adding zero, or shifting by it, changes nothing.
func.func @main(%arg0: index) -> index {
  %0 = arith.constant 0 : index
  %1 = index.add %arg0, %0
  return %1 : index
}

// CHECK: func.func @main
// CHECK-NEXT:   return %arg0 : index
// CHECK-NEXT: }
