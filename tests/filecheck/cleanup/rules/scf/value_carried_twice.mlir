// RUN: hloopt --canonicalize=only=value_carried_twice %s | filecheck %s

// Two values that start and go on alike are one.
func.func @main(%arg0: f32) -> f32 {
  %0 = arith.constant 0 : index
  %1 = arith.constant 1 : index
  %2 = arith.constant 4 : index
  %3:2 = scf.for %arg1 = %0 to %2 step %1 iter_args(%arg2 = %arg0, %arg3 = %arg0) -> (f32, f32) {
    %4 = arith.addf %arg2, %arg3 : f32
    scf.yield %4, %4 : f32, f32
  }
  return %3#1 : f32
}

// CHECK: func.func @main
// CHECK-NEXT:   %0 = arith.constant 0 : index
// CHECK-NEXT:   %1 = arith.constant 1 : index
// CHECK-NEXT:   %2 = arith.constant 4 : index
// CHECK-NEXT:   %3:2 = scf.for %arg1 = %0 to %2 step %1 iter_args(%arg2 = %arg0, %arg3 = %arg0) -> (f32, f32) {
// CHECK-NEXT:     %4 = arith.addf %arg2, %arg2 : f32
// CHECK-NEXT:     scf.yield %4, %4 : f32, f32
// CHECK-NEXT:   }
// CHECK-NEXT:   return %3#0 : f32
// CHECK-NEXT: }
