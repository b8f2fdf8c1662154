// RUN: hloopt --canonicalize=only=two_negated_factors %s | filecheck %s

// -x * -y is x * y, and so for a quotient.
func.func @main(%arg0: f32, %arg1: f32) -> f32 {
  %0 = arith.negf %arg0 : f32
  %1 = arith.negf %arg1 : f32
  %2 = arith.divf %0, %1 : f32
  return %2 : f32
}

// CHECK: func.func @main
// CHECK-NEXT:   %0 = arith.divf %arg0, %arg1 : f32
// CHECK-NEXT:   return %0 : f32
// CHECK-NEXT: }
