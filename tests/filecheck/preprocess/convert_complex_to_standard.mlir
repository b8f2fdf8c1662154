// RUN: hloopt --convert-complex-to-standard --cleanup %s | filecheck %s

// Callers still see complex numbers.
// CHECK: @main(%arg0: memref<i64>) -> f32 attributes {hloopt.signature = (memref<complex<f32>>) -> f32}
// CHECK: memref.load %arg0[] : memref<i64>
// CHECK: arith.bitcast {{.*}} : i32 to f32
// CHECK-NEXT: arith.negf
// CHECK-NEXT: return
func.func @main(%m: memref<complex<f32>>) -> f32 {
  %z = memref.load %m[] : memref<complex<f32>>
  %mirrored = complex.conj %z : complex<f32>
  %imaginary = complex.im %mirrored : complex<f32>
  return %imaginary : f32
}
