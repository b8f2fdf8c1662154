// RUN: hloopt --canonicalize=only=consecutive_indices %s | filecheck %s

// A gather or scatter of the lanes 0, 1, 2... is a masked load or store.
func.func @main(%arg0: memref<4xf32>, %arg1: f32) -> f32 {
  %0 = arith.constant 0 : index
  %1 = vector.broadcast %arg1 : f32 to vector<4xf32>
  %2 = vector.constant_mask [3] : vector<4xi1>
  %3 = vector.step : vector<4xindex>
  %4 = vector.gather %arg0[%0] [%3], %2, %1 : memref<4xf32>, vector<4xindex>, vector<4xi1>, vector<4xf32> into vector<4xf32>
  %5 = vector.reduction <add>, %4 : vector<4xf32> into f32
  return %5 : f32
}

// CHECK: func.func @main
// CHECK-NEXT:   %0 = arith.constant 0 : index
// CHECK-NEXT:   %1 = vector.broadcast %arg1 : f32 to vector<4xf32>
// CHECK-NEXT:   %2 = vector.constant_mask [3] : vector<4xi1>
// CHECK-NEXT:   %3 = vector.maskedload %arg0[%0], %2, %1 : memref<4xf32>, vector<4xi1>, vector<4xf32> into vector<4xf32>
// CHECK-NEXT:   %4 = vector.reduction <add>, %3 : vector<4xf32> into f32
// CHECK-NEXT:   return %4 : f32
// CHECK-NEXT: }
