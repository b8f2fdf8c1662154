// RUN: hloopt --canonicalize=only=transfer_of_all_lanes %s | filecheck %s

// Drop a mask that has every lane on.
func.func @main(%arg0: memref<4xf32>, %arg1: f32) -> f32 {
  %0 = arith.constant 0 : index
  %1 = vector.broadcast %arg1 : f32 to vector<4xf32>
  %2 = arith.constant dense<true> : vector<4xi1>
  %3 = vector.transfer_read %arg0[%0], %arg1, %2 {in_bounds = [false], permutation_map = affine_map<(d0) -> (d0)>} : memref<4xf32>, vector<4xf32>
  %4 = vector.reduction <add>, %3 : vector<4xf32> into f32
  return %4 : f32
}

// CHECK: func.func @main
// CHECK-NEXT:   %0 = arith.constant 0 : index
// CHECK-NEXT:   %1 = vector.transfer_read %arg0[%0], %arg1 {in_bounds = [false], permutation_map = affine_map<(d0) -> (d0)>} : memref<4xf32>, vector<4xf32>
// CHECK-NEXT:   %2 = vector.reduction <add>, %1 : vector<4xf32> into f32
// CHECK-NEXT:   return %2 : f32
// CHECK-NEXT: }
