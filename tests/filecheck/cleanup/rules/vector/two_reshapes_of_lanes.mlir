// RUN: hloopt --canonicalize=only=two_reshapes_of_lanes %s | filecheck %s

// Transposes and broadcasts that only move or add dimensions of size 1 are shape casts.
func.func @main(%arg0: f32, %arg1: f32) -> f32 {
  %0 = vector.from_elements %arg0, %arg1, %arg1, %arg0 : vector<4xf32>
  %1 = vector.broadcast %0 : vector<4xf32> to vector<1x4xf32>
  %2 = vector.transpose %1, [1, 0] : vector<1x4xf32> to vector<4x1xf32>
  %3 = vector.shape_cast %2 : vector<4x1xf32> to vector<4xf32>
  %4 = vector.reduction <add>, %3 : vector<4xf32> into f32
  return %4 : f32
}

// CHECK: func.func @main
// CHECK-NEXT:   %0 = vector.from_elements %arg0, %arg1, %arg1, %arg0 : vector<4xf32>
// CHECK-NEXT:   %1 = vector.reduction <add>, %0 : vector<4xf32> into f32
// CHECK-NEXT:   return %1 : f32
// CHECK-NEXT: }
