// RUN: hloopt --canonicalize=only=needless_masking %s | filecheck %s

// A mask with every lane on, or around no op, needs no region.
func.func @main(%arg0: memref<4xf32>, %arg1: f32) -> f32 {
  %0 = arith.constant 0 : index
  %1 = vector.broadcast %arg1 : f32 to vector<4xf32>
  %2 = arith.constant dense<true> : vector<4xi1>
  %3 = vector.mask %2 {
    %4 = vector.transfer_read %arg0[%0], %arg1 {in_bounds = [false], permutation_map = affine_map<(d0) -> (d0)>} : memref<4xf32>, vector<4xf32>
    vector.yield %4 : vector<4xf32>
  } : vector<4xi1> -> vector<4xf32>
  %5 = vector.reduction <add>, %3 : vector<4xf32> into f32
  return %5 : f32
}

// CHECK: func.func @main
// CHECK-NEXT:   %0 = arith.constant 0 : index
// CHECK-NEXT:   %1 = vector.transfer_read %arg0[%0], %arg1 {in_bounds = [false], permutation_map = affine_map<(d0) -> (d0)>} : memref<4xf32>, vector<4xf32>
// CHECK-NEXT:   %2 = vector.reduction <add>, %1 : vector<4xf32> into f32
// CHECK-NEXT:   return %2 : f32
// CHECK-NEXT: }
