// RUN: hloopt --canonicalize=only=only_number %s | filecheck %s

// `minnumf` and `maxnumf` pass over a NaN, and have no choice between x and x.
func.func @main(%arg0: f32, %arg1: f32) -> f32 {
  %0 = arith.constant 0x7FC00000 : f32
  %1 = arith.minnumf %0, %arg0 : f32
  return %1 : f32
}

// CHECK: func.func @main
// CHECK-NEXT:   return %arg0 : f32
// CHECK-NEXT: }
