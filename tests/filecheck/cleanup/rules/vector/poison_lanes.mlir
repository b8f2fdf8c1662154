// RUN: hloopt --canonicalize=only=poison_lanes %s | filecheck %s

// Any arrangement of poison is poison, and so is what has the position -1.
func.func @main(%arg0: f32, %arg1: f32) -> f32 {
  %0 = ub.poison : f32
  %1 = vector.broadcast %0 : f32 to vector<4xf32>
  %2 = vector.insert %arg0, %1[1] : f32 into vector<4xf32>
  %3 = vector.extract %2[1] : f32 from vector<4xf32>
  return %3 : f32
}

// CHECK: func.func @main
// CHECK-NEXT:   %0 = ub.poison : vector<4xf32>
// CHECK-NEXT:   %1 = vector.insert %arg0, %0[1] : f32 into vector<4xf32>
// CHECK-NEXT:   %2 = vector.extract %1[1] : f32 from vector<4xf32>
// CHECK-NEXT:   return %2 : f32
// CHECK-NEXT: }
