// RUN: hloopt --canonicalize=only=complex_bitcast_and_back %s | filecheck %s

// The bits return to the type that they had.
func.func @main(%arg0: i64) -> i64 {
  %0 = complex.bitcast %arg0 : i64 to complex<f32>
  %1 = complex.bitcast %0 : complex<f32> to i64
  return %1 : i64
}

// CHECK: func.func @main
// CHECK-NEXT:   return %arg0 : i64
// CHECK-NEXT: }
