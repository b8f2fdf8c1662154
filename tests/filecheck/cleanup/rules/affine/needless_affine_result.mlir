// RUN: hloopt --canonicalize=only=needless_affine_result %s | filecheck %s

// Drop the results of a loop or a condition that never change, or that nothing needs.
func.func @main(%arg0: f32, %arg1: f32) -> f32 {
  %0:2 = affine.for %arg2 = 0 to 3 iter_args(%arg3 = %arg0, %arg4 = %arg1) -> (f32, f32) {
    %1 = arith.addf %arg3, %arg4 : f32
    affine.yield %1, %arg4 : f32, f32
  }
  return %0#0 : f32
}

// CHECK: func.func @main
// CHECK-NEXT:   %0 = affine.for %arg2 = 0 to 3 iter_args(%arg3 = %arg0) -> (f32) {
// CHECK-NEXT:     %1 = arith.addf %arg3, %arg1 : f32
// CHECK-NEXT:     affine.yield %1 : f32
// CHECK-NEXT:   }
// CHECK-NEXT:   return %0 : f32
// CHECK-NEXT: }
