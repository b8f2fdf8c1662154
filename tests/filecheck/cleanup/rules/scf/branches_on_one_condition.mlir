// RUN: hloopt --canonicalize=only=branches_on_one_condition %s | filecheck %s

// Join two neighbours that test the same condition, or opposite ones.
func.func @main(%arg0: i1, %arg1: f32, %arg2: f32) -> f32 {
  %0 = scf.if %arg0 -> (f32) {
    %1 = arith.negf %arg2 : f32
    scf.yield %1 : f32
  } else {
    scf.yield %arg1 : f32
  }
  %2 = scf.if %arg0 -> (f32) {
    %3 = arith.addf %0, %arg1 : f32
    scf.yield %3 : f32
  } else {
    scf.yield %0 : f32
  }
  return %2 : f32
}

// CHECK: func.func @main
// CHECK-NEXT:   %0:2 = scf.if %arg0 -> (f32, f32) {
// CHECK-NEXT:     %1 = arith.negf %arg2 : f32
// CHECK-NEXT:     %2 = arith.addf %1, %arg1 : f32
// CHECK-NEXT:     scf.yield %1, %2 : f32, f32
// CHECK-NEXT:   } else {
// CHECK-NEXT:     scf.yield %arg1, %arg1 : f32, f32
// CHECK-NEXT:   }
// CHECK-NEXT:   return %0#1 : f32
// CHECK-NEXT: }
