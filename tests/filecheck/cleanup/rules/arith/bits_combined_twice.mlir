// RUN: hloopt --canonicalize=only=bits_combined_twice %s | filecheck %s

// x & (x & y) is x & y, and so for |.
func.func @main(%arg0: i32, %arg1: i32) -> i32 {
  %0 = arith.andi %arg0, %arg1 : i32
  %1 = arith.andi %arg1, %0 : i32
  return %1 : i32
}

// CHECK: func.func @main
// CHECK-NEXT:   %0 = arith.andi %arg0, %arg1 : i32
// CHECK-NEXT:   return %0 : i32
// CHECK-NEXT: }
