// RUN: hloopt --canonicalize=only=result_is_condition %s | filecheck %s

// True from one branch and false from the other is the condition, or its opposite.
func.func @main(%arg0: i1) -> i1 {
  %0 = arith.constant true
  %1 = arith.constant false
  %2 = scf.if %arg0 -> (i1) {
    scf.yield %0 : i1
  } else {
    scf.yield %1 : i1
  }
  return %2 : i1
}

// CHECK: func.func @main
// CHECK-NEXT:   return %arg0 : i1
// CHECK-NEXT: }
