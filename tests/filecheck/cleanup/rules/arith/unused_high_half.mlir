// RUN: hloopt --canonicalize=only=unused_high_half %s | filecheck %s

// Without its high half or its carry, an extended op is the plain one.
func.func @main(%arg0: i32, %arg1: i32) -> i32 {
  %0 = arith.constant 1 : i32
  %1:2 = arith.mului_extended %arg0, %arg1 : i32
  return %1#0 : i32
}

// CHECK: func.func @main
// CHECK-NEXT:   %0 = arith.muli %arg0, %arg1 : i32
// CHECK-NEXT:   return %0 : i32
// CHECK-NEXT: }
