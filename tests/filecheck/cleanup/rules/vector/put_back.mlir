// RUN: hloopt --canonicalize=only=put_back %s | filecheck %s

// Inserting a part where it was taken from changes nothing.
func.func @main(%arg0: f32, %arg1: f32, %arg2: i1) -> f32 {
  %0 = arith.index_castui %arg2 : i1 to index
  %1 = vector.from_elements %arg0, %arg1, %arg1, %arg0 : vector<4xf32>
  %2 = vector.extract %1[%0] : f32 from vector<4xf32>
  %3 = vector.insert %2, %1[%0] : f32 into vector<4xf32>
  %4 = vector.reduction <add>, %3 : vector<4xf32> into f32
  return %4 : f32
}

// CHECK: func.func @main
// CHECK-NEXT:   %0 = vector.from_elements %arg0, %arg1, %arg1, %arg0 : vector<4xf32>
// CHECK-NEXT:   %1 = vector.reduction <add>, %0 : vector<4xf32> into f32
// CHECK-NEXT:   return %1 : f32
// CHECK-NEXT: }
