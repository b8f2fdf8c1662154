// RUN: hloopt --canonicalize=only=transfer_in_bounds %s | filecheck %s

// Mark the dimensions that constants keep in bounds.
func.func @main(%arg0: memref<4xf32>, %arg1: f32) -> f32 {
  %0 = arith.constant 0 : index
  %1 = vector.broadcast %arg1 : f32 to vector<4xf32>
  %2 = vector.transfer_read %arg0[%0], %arg1 {in_bounds = [false], permutation_map = affine_map<(d0) -> (d0)>} : memref<4xf32>, vector<4xf32>
  %3 = vector.reduction <add>, %2 : vector<4xf32> into f32
  return %3 : f32
}

// CHECK: func.func @main
// CHECK-NEXT:   %0 = arith.constant 0 : index
// CHECK-NEXT:   %1 = vector.transfer_read %arg0[%0], %arg1 {in_bounds = [true], permutation_map = affine_map<(d0) -> (d0)>} : memref<4xf32>, vector<4xf32>
// CHECK-NEXT:   %2 = vector.reduction <add>, %1 : vector<4xf32> into f32
// CHECK-NEXT:   return %2 : f32
// CHECK-NEXT: }
