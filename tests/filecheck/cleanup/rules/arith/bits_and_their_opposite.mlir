// RUN: hloopt --canonicalize=only=bits_and_their_opposite %s | filecheck %s

// x & ~x is 0, and x | ~x is -1.
func.func @main(%arg0: i32, %arg1: i32) -> i32 {
  %0 = arith.constant -1 : i32
  %1 = arith.xori %arg0, %0 : i32
  %2 = arith.ori %1, %arg0 : i32
  return %2 : i32
}

// CHECK: func.func @main
// CHECK-NEXT:   %0 = arith.constant -1 : i32
// CHECK-NEXT:   return %0 : i32
// CHECK-NEXT: }
