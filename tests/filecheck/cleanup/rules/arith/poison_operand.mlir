// RUN: hloopt --canonicalize=only=poison_operand %s | filecheck %s

// Arithmetic on poison is poison, and a select may as well take its other side.
func.func @main(%arg0: i1, %arg1: i32) -> i32 {
  %0 = arith.constant true
  %1 = ub.poison : i32
  %2 = arith.addi %1, %arg1 : i32
  %3 = arith.select %0, %arg1, %2 : i32
  return %3 : i32
}

// CHECK: func.func @main
// CHECK-NEXT:   return %arg1 : i32
// CHECK-NEXT: }
