// RUN: hloopt --fast-math=nnan,nsz --canonicalize=only=mulf_by_zero %s | filecheck %s

// x * 0.0 is 0.0, but for its sign, and for NaN. The op's own flags may grant those too.
func.func @main(%arg0: f32, %arg1: f32) -> f32 {
  %0 = arith.constant 0.000000e+00 : f32
  %1 = arith.mulf %arg0, %0 : f32
  %2 = arith.addf %1, %arg1 : f32
  return %2 : f32
}

// CHECK: func.func @main
// CHECK-NEXT:   %0 = arith.constant 0.000000e+00 : f32
// CHECK-NEXT:   %1 = arith.addf %0, %arg1 : f32
// CHECK-NEXT:   return %1 : f32
// CHECK-NEXT: }
