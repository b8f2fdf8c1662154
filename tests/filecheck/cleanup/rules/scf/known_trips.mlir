// RUN: hloopt --canonicalize=only=known_trips %s | filecheck %s

// A loop that runs once is its body. One that runs at all gives the outer values it yields.
func.func @main(%arg0: f32) -> f32 {
  %0 = arith.constant 0 : index
  %1 = arith.constant 1 : index
  %2 = arith.constant 4 : index
  %3 = scf.for %arg1 = %1 to %2 step %2 iter_args(%arg2 = %arg0) -> (f32) {
    %4 = arith.negf %arg2 : f32
    scf.yield %4 : f32
  }
  return %3 : f32
}

// CHECK: func.func @main
// CHECK-NEXT:   %0 = arith.negf %arg0 : f32
// CHECK-NEXT:   return %0 : f32
// CHECK-NEXT: }
