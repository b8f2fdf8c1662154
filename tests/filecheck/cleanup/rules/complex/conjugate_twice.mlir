// RUN: hloopt --canonicalize=only=conjugate_twice %s | filecheck %s

// Two conjugations cancel.
func.func @main(%arg0: f32, %arg1: f32) -> f32 {
  %0 = complex.create %arg0, %arg1 : complex<f32>
  %1 = complex.conj %0 : complex<f32>
  %2 = complex.conj %1 : complex<f32>
  %3 = complex.angle %2 : complex<f32>
  return %3 : f32
}

// CHECK: func.func @main
// CHECK-NEXT:   %0 = complex.create %arg0, %arg1 : complex<f32>
// CHECK-NEXT:   %1 = complex.angle %0 : complex<f32>
// CHECK-NEXT:   return %1 : f32
// CHECK-NEXT: }
