// RUN: hloopt --canonicalize=only=condition_in_loop %s | filecheck %s

// The condition holds in the body and not afterwards, and a value passed twice is one.
func.func @main(%arg0: f32) -> f32 {
  %0 = arith.constant 0 : index
  %1 = arith.constant 1 : index
  %2 = arith.constant 4 : index
  %3:2 = scf.while (%arg1 = %0, %arg2 = %arg0) : (index, f32) -> (index, f32) {
    %4 = arith.cmpi slt, %arg1, %2 : index
    scf.condition(%4) %arg1, %arg2 : index, f32
  } do {
  ^bb0(%arg3: index, %arg4: f32):
    %5 = arith.addi %arg3, %1 : index
    %6 = arith.cmpi sge, %arg3, %2 : index
    %7 = arith.negf %arg4 : f32
    %8 = arith.select %6, %arg4, %7 : f32
    scf.yield %5, %8 : index, f32
  }
  return %3#1 : f32
}

// CHECK: func.func @main
// CHECK-NEXT:   %0 = arith.constant 0 : index
// CHECK-NEXT:   %1 = arith.constant 1 : index
// CHECK-NEXT:   %2 = arith.constant 4 : index
// CHECK-NEXT:   %3 = arith.constant false
// CHECK-NEXT:   %4:2 = scf.while (%arg1 = %0, %arg2 = %arg0) : (index, f32) -> (index, f32) {
// CHECK-NEXT:     %5 = arith.cmpi slt, %arg1, %2 : index
// CHECK-NEXT:     scf.condition(%5) %arg1, %arg2 : index, f32
// CHECK-NEXT:   } do {
// CHECK-NEXT:   ^bb0(%arg3: index, %arg4: f32):
// CHECK-NEXT:     %6 = arith.addi %arg3, %1 : index
// CHECK-NEXT:     %7 = arith.negf %arg4 : f32
// CHECK-NEXT:     %8 = arith.select %3, %arg4, %7 : f32
// CHECK-NEXT:     scf.yield %6, %8 : index, f32
// CHECK-NEXT:   }
// CHECK-NEXT:   return %4#1 : f32
// CHECK-NEXT: }
