// RUN: hloopt --canonicalize=only=comparison_of_converted_integer %s | filecheck %s

// If every integer converts exactly, compare the integer.
func.func @main(%arg0: i8, %arg1: i8) -> i1 {
  %0 = arith.constant 3.200000e+00 : f32
  %1 = arith.sitofp %arg0 : i8 to f32
  %2 = arith.cmpf oge, %1, %0 : f32
  return %2 : i1
}

// CHECK: func.func @main
// CHECK-NEXT:   %0 = arith.constant 4 : i8
// CHECK-NEXT:   %1 = arith.cmpi sge, %arg0, %0 : i8
// CHECK-NEXT:   return %1 : i1
// CHECK-NEXT: }
