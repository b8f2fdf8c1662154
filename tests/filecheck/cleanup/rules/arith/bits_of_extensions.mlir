// RUN: hloopt --canonicalize=only=bits_of_extensions %s | filecheck %s

// Combine the bits first, and extend once.
func.func @main(%arg0: i8, %arg1: i8) -> i32 {
  %0 = arith.extsi %arg0 : i8 to i32
  %1 = arith.extsi %arg1 : i8 to i32
  %2 = arith.xori %0, %1 : i32
  return %2 : i32
}

// CHECK: func.func @main
// CHECK-NEXT:   %0 = arith.xori %arg0, %arg1 : i8
// CHECK-NEXT:   %1 = arith.extsi %0 : i8 to i32
// CHECK-NEXT:   return %1 : i32
// CHECK-NEXT: }
