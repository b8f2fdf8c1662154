// RUN: hloopt --canonicalize=only=branch_into_loop_body %s | filecheck %s

// What the test does last, and only if the loop goes on, belongs to the body.
func.func @main(%arg0: f32) -> f32 {
  %0 = arith.constant 0 : index
  %1 = arith.constant 1 : index
  %2 = arith.constant 4 : index
  %3:2 = scf.while (%arg1 = %0, %arg2 = %arg0) : (index, f32) -> (index, f32) {
    %4 = arith.cmpi slt, %arg1, %2 : index
    %5 = scf.if %4 -> (f32) {
      %6 = arith.addf %arg2, %arg2 : f32
      scf.yield %6 : f32
    } else {
      scf.yield %arg2 : f32
    }
    scf.condition(%4) %arg1, %5 : index, f32
  } do {
  ^bb0(%arg3: index, %arg4: f32):
    %7 = arith.addi %arg3, %1 : index
    scf.yield %7, %arg4 : index, f32
  }
  return %3#1 : f32
}

// CHECK: func.func @main
// CHECK-NEXT:   %0 = arith.constant 0 : index
// CHECK-NEXT:   %1 = arith.constant 1 : index
// CHECK-NEXT:   %2 = arith.constant 4 : index
// CHECK-NEXT:   %3:3 = scf.while (%arg1 = %0, %arg2 = %arg0) : (index, f32) -> (index, f32, f32) {
// CHECK-NEXT:     %4 = arith.cmpi slt, %arg1, %2 : index
// CHECK-NEXT:     scf.condition(%4) %arg1, %arg2, %arg2 : index, f32, f32
// CHECK-NEXT:   } do {
// CHECK-NEXT:   ^bb0(%arg3: index, %arg4: f32, %arg5: f32):
// CHECK-NEXT:     %5 = arith.addf %arg5, %arg5 : f32
// CHECK-NEXT:     %6 = arith.addi %arg3, %1 : index
// CHECK-NEXT:     scf.yield %6, %5 : index, f32
// CHECK-NEXT:   }
// CHECK-NEXT:   return %3#1 : f32
// CHECK-NEXT: }
