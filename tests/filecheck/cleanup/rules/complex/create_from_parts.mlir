// RUN: hloopt --canonicalize=only=create_from_parts %s | filecheck %s

// A number's parts make that number.
func.func @main(%arg0: f32, %arg1: f32) -> f32 {
  %0 = complex.create %arg0, %arg1 : complex<f32>
  %1 = complex.mul %0, %0 : complex<f32>
  %2 = complex.re %1 : complex<f32>
  %3 = complex.im %1 : complex<f32>
  %4 = complex.create %2, %3 : complex<f32>
  %5 = complex.abs %4 : complex<f32>
  return %5 : f32
}

// CHECK: func.func @main
// CHECK-NEXT:   %0 = complex.create %arg0, %arg1 : complex<f32>
// CHECK-NEXT:   %1 = complex.mul %0, %0 : complex<f32>
// CHECK-NEXT:   %2 = complex.abs %1 : complex<f32>
// CHECK-NEXT:   return %2 : f32
// CHECK-NEXT: }
