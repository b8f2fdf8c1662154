// RUN: hloopt --canonicalize=only=loop_that_stops_at_once %s | filecheck %s

// With a condition that is false, only the test runs.
func.func @main(%arg0: f32) -> f32 {
  %0 = arith.constant 0 : index
  %1 = arith.constant 1 : index
  %2 = arith.constant 4 : index
  %3:2 = scf.while (%arg1 = %0, %arg2 = %arg0) : (index, f32) -> (index, f32) {
    %4 = arith.constant false
    scf.condition(%4) %arg1, %arg2 : index, f32
  } do {
  ^bb0(%arg3: index, %arg4: f32):
    %5 = arith.addi %arg3, %1 : index
    scf.yield %5, %arg4 : index, f32
  }
  return %3#1 : f32
}

// CHECK: func.func @main
// CHECK-NEXT:   return %arg0 : f32
// CHECK-NEXT: }
