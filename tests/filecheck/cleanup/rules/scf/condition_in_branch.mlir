// RUN: hloopt --canonicalize=only=condition_in_branch %s | filecheck %s

// Within a branch, the condition is a constant.
func.func @main(%arg0: i1, %arg1: f32, %arg2: f32) -> f32 {
  %0 = scf.if %arg0 -> (f32) {
    %1 = arith.select %arg0, %arg1, %arg2 : f32
    scf.yield %1 : f32
  } else {
    scf.yield %arg2 : f32
  }
  return %0 : f32
}

// CHECK: func.func @main
// CHECK-NEXT:   %0 = arith.constant true
// CHECK-NEXT:   %1 = scf.if %arg0 -> (f32) {
// CHECK-NEXT:     %2 = arith.select %0, %arg1, %arg2 : f32
// CHECK-NEXT:     scf.yield %2 : f32
// CHECK-NEXT:   } else {
// CHECK-NEXT:     scf.yield %arg2 : f32
// CHECK-NEXT:   }
// CHECK-NEXT:   return %1 : f32
// CHECK-NEXT: }
