// RUN: hloopt --canonicalize=only=extreme_integer %s | filecheck %s

// Nothing is above the greatest integer, or below the least.
func.func @main(%arg0: i8, %arg1: i8) -> i8 {
  %0 = arith.constant -128 : i8
  %1 = arith.maxsi %arg0, %0 : i8
  return %1 : i8
}

// CHECK: func.func @main
// CHECK-NEXT:   return %arg0 : i8
// CHECK-NEXT: }
