// RUN: hloopt --canonicalize=only=comparison_of_extensions %s | filecheck %s

// Compare before extending.
func.func @main(%arg0: i8, %arg1: i8) -> i1 {
  %0 = arith.extsi %arg0 : i8 to i32
  %1 = arith.extsi %arg1 : i8 to i32
  %2 = arith.cmpi slt, %0, %1 : i32
  return %2 : i1
}

// CHECK: func.func @main
// CHECK-NEXT:   %0 = arith.cmpi slt, %arg0, %arg1 : i8
// CHECK-NEXT:   return %0 : i1
// CHECK-NEXT: }
