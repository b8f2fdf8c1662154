// RUN: hloopt --canonicalize=only=comparison_by_range %s | filecheck %s

// All that an integer can be may answer alike, and a boolean may be its own answer.
func.func @main(%arg0: i1, %arg1: i1) -> i1 {
  %0 = arith.constant true
  %1 = arith.cmpi eq, %arg0, %0 : i1
  return %1 : i1
}

// CHECK: func.func @main
// CHECK-NEXT:   return %arg0 : i1
// CHECK-NEXT: }
