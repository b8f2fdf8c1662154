// RUN: hloopt --canonicalize=only=overwritten_insertion %s | filecheck %s

// Skip an insertion that a later one covers.
func.func @main(%arg0: f32, %arg1: f32, %arg2: i1) -> f32 {
  %0 = arith.index_castui %arg2 : i1 to index
  %1 = vector.broadcast %arg0 : f32 to vector<4xf32>
  %2 = vector.insert %arg0, %1[%0] : f32 into vector<4xf32>
  %3 = vector.insert %arg1, %2[%0] : f32 into vector<4xf32>
  %4 = vector.reduction <add>, %3 : vector<4xf32> into f32
  return %4 : f32
}

// CHECK: func.func @main
// CHECK-NEXT:   %0 = arith.index_castui %arg2 : i1 to index
// CHECK-NEXT:   %1 = vector.broadcast %arg0 : f32 to vector<4xf32>
// CHECK-NEXT:   %2 = vector.insert %arg1, %1[%0] : f32 into vector<4xf32>
// CHECK-NEXT:   %3 = vector.reduction <add>, %2 : vector<4xf32> into f32
// CHECK-NEXT:   return %3 : f32
// CHECK-NEXT: }
