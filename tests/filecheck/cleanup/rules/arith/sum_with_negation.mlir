// RUN: hloopt --canonicalize=only=sum_with_negation %s | filecheck %s

// x + y * -1 is x - y.
func.func @main(%arg0: i32, %arg1: i32) -> i32 {
  %0 = arith.constant -1 : i32
  %1 = arith.muli %arg1, %0 : i32
  %2 = arith.addi %1, %arg0 : i32
  return %2 : i32
}

// CHECK: func.func @main
// CHECK-NEXT:   %0 = arith.subi %arg0, %arg1 : i32
// CHECK-NEXT:   return %0 : i32
// CHECK-NEXT: }
