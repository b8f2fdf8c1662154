// RUN: hloopt --canonicalize=only=lanes_from_their_source %s | filecheck %s

// Follow each lane back, and get them all in one step from the earliest place that has them.
func.func @main(%arg0: f32, %arg1: f32) -> f32 {
  %0 = vector.from_elements %arg0, %arg0, %arg1, %arg0 : vector<2x2xf32>
  %1 = vector.transpose %0, [1, 0] : vector<2x2xf32> to vector<2x2xf32>
  %2 = vector.shape_cast %1 : vector<2x2xf32> to vector<4xf32>
  %3 = vector.shuffle %2, %2 [3, 2, 5, 0] : vector<4xf32>, vector<4xf32>
  %4 = vector.extract %3[2] : f32 from vector<4xf32>
  return %4 : f32
}

// CHECK: func.func @main
// CHECK-NEXT:   return %arg1 : f32
// CHECK-NEXT: }
