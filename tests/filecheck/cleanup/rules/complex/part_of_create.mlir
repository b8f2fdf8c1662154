// RUN: hloopt --canonicalize=only=part_of_create %s | filecheck %s

// Take a part from where the number was made.
func.func @main(%arg0: f32, %arg1: f32) -> f32 {
  %0 = complex.create %arg0, %arg1 : complex<f32>
  %1 = complex.im %0 : complex<f32>
  return %1 : f32
}

// CHECK: func.func @main
// CHECK-NEXT:   return %arg1 : f32
// CHECK-NEXT: }
