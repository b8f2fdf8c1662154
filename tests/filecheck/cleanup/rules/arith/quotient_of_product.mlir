// RUN: hloopt --canonicalize=only=quotient_of_product %s | filecheck %s

// x * y / y is x, if the product says that it does not wrap.
func.func @main(%arg0: i32, %arg1: i32) -> i32 {
  %0 = arith.constant 3 : i32
  %1 = arith.muli %arg0, %0 overflow<nsw> : i32
  %2 = arith.divsi %1, %0 : i32
  return %2 : i32
}

// CHECK: func.func @main
// CHECK-NEXT:   return %arg0 : i32
// CHECK-NEXT: }
