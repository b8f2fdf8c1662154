// RUN: hloopt --canonicalize=only=part_at_any_position %s | filecheck %s

// Take a row from what was broadcast, extracted or inserted there.
func.func @main(%arg0: f32, %arg1: f32, %arg2: i1) -> f32 {
  %0 = arith.index_castui %arg2 : i1 to index
  %1 = vector.from_elements %arg0, %arg1, %arg1, %arg0 : vector<4xf32>
  %2 = vector.broadcast %1 : vector<4xf32> to vector<2x4xf32>
  %3 = vector.extract %2[%0] : vector<4xf32> from vector<2x4xf32>
  %4 = vector.reduction <add>, %3 : vector<4xf32> into f32
  return %4 : f32
}

// CHECK: func.func @main
// CHECK-NEXT:   %0 = vector.from_elements %arg0, %arg1, %arg1, %arg0 : vector<4xf32>
// CHECK-NEXT:   %1 = vector.reduction <add>, %0 : vector<4xf32> into f32
// CHECK-NEXT:   return %1 : f32
// CHECK-NEXT: }
