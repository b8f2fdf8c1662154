// RUN: hloopt --canonicalize=only=high_half_of_product %s | filecheck %s

// The upper bits of a widened product are an extended one's second result.
func.func @main(%arg0: i8, %arg1: i8) -> i8 {
  %0 = arith.extsi %arg0 : i8 to i32
  %1 = arith.extsi %arg1 : i8 to i32
  %2 = arith.constant 8 : i32
  %3 = arith.muli %0, %1 : i32
  %4 = arith.shrui %3, %2 : i32
  %5 = arith.trunci %4 : i32 to i8
  return %5 : i8
}

// CHECK: func.func @main
// CHECK-NEXT:   %0:2 = arith.mulsi_extended %arg0, %arg1 : i8
// CHECK-NEXT:   return %0#1 : i8
// CHECK-NEXT: }
