// RUN: hloopt --canonicalize=only=index_times_zero %s | filecheck %s

// Nothing is left of the other operand.
func.func @main(%arg0: index) -> index {
  %0 = arith.constant 0 : index
  %1 = index.mul %arg0, %0
  return %1 : index
}

// CHECK: func.func @main
// CHECK-NEXT:   %0 = arith.constant 0 : index
// CHECK-NEXT:   return %0 : index
// CHECK-NEXT: }
