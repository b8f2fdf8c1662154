// RUN: hloopt --canonicalize=only=rounding_of_exact_cast %s | filecheck %s

// After a cast that loses nothing, round the original.
func.func @main(%arg0: f32) -> bf16 {
  %0 = arith.extf %arg0 : f32 to f64
  %1 = arith.truncf %0 : f64 to bf16
  return %1 : bf16
}

// CHECK: func.func @main
// CHECK-NEXT:   %0 = arith.truncf %arg0 : f32 to bf16
// CHECK-NEXT:   return %0 : bf16
// CHECK-NEXT: }
