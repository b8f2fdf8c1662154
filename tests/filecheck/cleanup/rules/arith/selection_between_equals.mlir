// RUN: hloopt --canonicalize=only=selection_between_equals %s | filecheck %s

// Where two integers are equal, either will do.
func.func @main(%arg0: i32, %arg1: i32) -> i32 {
  %0 = arith.cmpi eq, %arg0, %arg1 : i32
  %1 = arith.select %0, %arg0, %arg1 : i32
  return %1 : i32
}

// CHECK: func.func @main
// CHECK-NEXT:   return %arg1 : i32
// CHECK-NEXT: }
