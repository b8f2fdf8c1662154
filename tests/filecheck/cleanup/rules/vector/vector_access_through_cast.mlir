// RUN: hloopt --canonicalize=only=vector_access_through_cast %s | filecheck %s

// Read or write what was there before a cast that only hid its sizes.
func.func @main(%arg0: memref<4xf32>, %arg1: f32) -> f32 {
  %0 = arith.constant 0 : index
  %1 = vector.broadcast %arg1 : f32 to vector<4xf32>
  %2 = memref.cast %arg0 : memref<4xf32> to memref<?xf32>
  %3 = vector.load %2[%0] : memref<?xf32>, vector<4xf32>
  %4 = vector.reduction <add>, %3 : vector<4xf32> into f32
  return %4 : f32
}

// CHECK: func.func @main
// CHECK-NEXT:   %0 = arith.constant 0 : index
// CHECK-NEXT:   %1 = vector.load %arg0[%0] : memref<4xf32>, vector<4xf32>
// CHECK-NEXT:   %2 = vector.reduction <add>, %1 : vector<4xf32> into f32
// CHECK-NEXT:   return %2 : f32
// CHECK-NEXT: }
