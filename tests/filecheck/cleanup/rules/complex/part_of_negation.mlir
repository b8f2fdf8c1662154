// RUN: hloopt --canonicalize=only=part_of_negation %s | filecheck %s

// Negate only the part that is read.
func.func @main(%arg0: f32, %arg1: f32) -> f32 {
  %0 = complex.create %arg0, %arg1 : complex<f32>
  %1 = complex.neg %0 : complex<f32>
  %2 = complex.re %1 : complex<f32>
  return %2 : f32
}

// CHECK: func.func @main
// CHECK-NEXT:   %0 = arith.negf %arg0 : f32
// CHECK-NEXT:   return %0 : f32
// CHECK-NEXT: }
