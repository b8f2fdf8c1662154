// RUN: hloopt --canonicalize=only=bits_of_constant_vector %s | filecheck %s

// Read a constant's bytes as other lanes.
func.func @main(%arg0: f32, %arg1: f32) -> f32 {
  %0 = arith.constant dense<16256> : vector<8xi16>
  %1 = vector.bitcast %0 : vector<8xi16> to vector<4xf32>
  %2 = vector.reduction <add>, %1 : vector<4xf32> into f32
  return %2 : f32
}

// CHECK: func.func @main
// CHECK-NEXT:   %0 = arith.constant dense<1.0019379e+00> : vector<4xf32>
// CHECK-NEXT:   %1 = vector.reduction <add>, %0 : vector<4xf32> into f32
// CHECK-NEXT:   return %1 : f32
// CHECK-NEXT: }
