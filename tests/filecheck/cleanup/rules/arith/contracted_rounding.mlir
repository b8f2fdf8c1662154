// RUN: hloopt --canonicalize=only=contracted_rounding %s | filecheck %s

// Skip a rounding if both casts have the flag `contract`, which allows that.
func.func @main(%arg0: i8) -> f32 {
  %0 = arith.sitofp %arg0 : i8 to f32
  %1 = arith.truncf %0 fastmath<contract> : f32 to f16
  %2 = arith.extf %1 fastmath<contract> : f16 to f32
  return %2 : f32
}

// CHECK: func.func @main
// CHECK-NEXT:   %0 = arith.sitofp %arg0 : i8 to f32
// CHECK-NEXT:   return %0 : f32
// CHECK-NEXT: }
