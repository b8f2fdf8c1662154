// RUN: hloopt --canonicalize=only=comparison_with_nan %s | filecheck %s

// The other operand does not matter.
func.func @main(%arg0: f32, %arg1: f32) -> i1 {
  %0 = arith.constant 0x7FC00000 : f32
  %1 = arith.cmpf ugt, %arg0, %0 : f32
  return %1 : i1
}

// CHECK: func.func @main
// CHECK-NEXT:   %0 = arith.constant true
// CHECK-NEXT:   return %0 : i1
// CHECK-NEXT: }
