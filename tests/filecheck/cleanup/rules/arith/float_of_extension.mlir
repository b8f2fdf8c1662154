// RUN: hloopt --canonicalize=only=float_of_extension %s | filecheck %s

// A conversion to a float extends by itself.
func.func @main(%arg0: i8) -> f32 {
  %0 = arith.extui %arg0 : i8 to i32
  %1 = arith.sitofp %0 : i32 to f32
  return %1 : f32
}

// CHECK: func.func @main
// CHECK-NEXT:   %0 = arith.uitofp %arg0 : i8 to f32
// CHECK-NEXT:   return %0 : f32
// CHECK-NEXT: }
