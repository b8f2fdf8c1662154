// RUN: hloopt --canonicalize=only=only_negation_left %s | filecheck %s

// (x - y) - x is 0 - y.
func.func @main(%arg0: i32, %arg1: i32) -> i32 {
  %0 = arith.subi %arg0, %arg1 : i32
  %1 = arith.subi %0, %arg0 : i32
  return %1 : i32
}

// CHECK: func.func @main
// CHECK-NEXT:   %0 = arith.constant 0 : i32
// CHECK-NEXT:   %1 = arith.subi %0, %arg1 : i32
// CHECK-NEXT:   return %1 : i32
// CHECK-NEXT: }
