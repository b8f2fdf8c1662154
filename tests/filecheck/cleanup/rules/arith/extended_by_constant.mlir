// RUN: hloopt --canonicalize=only=extended_by_constant %s | filecheck %s

// Compute an extended op on constants, and one that adds 0 or multiplies by 0 or 1.
func.func @main(%arg0: i32, %arg1: i32) -> i32 {
  %0 = arith.constant 1 : i32
  %1:2 = arith.mulsi_extended %arg0, %0 : i32
  return %1#1 : i32
}

// CHECK: func.func @main
// CHECK-NEXT:   %0 = arith.constant 31 : i32
// CHECK-NEXT:   %1 = arith.shrsi %arg0, %0 : i32
// CHECK-NEXT:   return %1 : i32
// CHECK-NEXT: }
