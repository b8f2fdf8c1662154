// RUN: hloopt --canonicalize=only=rearranged_copies %s | filecheck %s

// What only rearranges or drops the copies that a broadcast made is a broadcast.
func.func @main(%arg0: f32, %arg1: f32) -> f32 {
  %0 = vector.from_elements %arg0, %arg1, %arg1, %arg0 : vector<4xf32>
  %1 = vector.broadcast %0 : vector<4xf32> to vector<2x3x4xf32>
  %2 = vector.transpose %1, [1, 0, 2] : vector<2x3x4xf32> to vector<3x2x4xf32>
  %3 = vector.extract %2[2, 1, 1] : f32 from vector<3x2x4xf32>
  return %3 : f32
}

// CHECK: func.func @main
// CHECK-NEXT:   %0 = vector.from_elements %arg0, %arg1, %arg1, %arg0 : vector<4xf32>
// CHECK-NEXT:   %1 = vector.broadcast %0 : vector<4xf32> to vector<3x2x4xf32>
// CHECK-NEXT:   %2 = vector.extract %1[2, 1, 1] : f32 from vector<3x2x4xf32>
// CHECK-NEXT:   return %2 : f32
// CHECK-NEXT: }
