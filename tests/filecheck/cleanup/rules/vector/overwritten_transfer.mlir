// RUN: hloopt --canonicalize=only=overwritten_transfer %s | filecheck %s

// Skip a write to a tensor that a later one covers.
func.func @main(%arg0: tensor<8xf32>, %arg1: f32, %arg2: f32) -> f32 {
  %0 = arith.constant 0 : index
  %1 = arith.constant 4 : index
  %2 = vector.from_elements %arg1, %arg2, %arg2, %arg1 : vector<4xf32>
  %3 = vector.transfer_read %arg0[%1], %arg1 {in_bounds = [true], permutation_map = affine_map<(d0) -> (d0)>} : tensor<8xf32>, vector<4xf32>
  %4 = vector.transfer_write %3, %arg0[%0] {in_bounds = [true], permutation_map = affine_map<(d0) -> (d0)>} : vector<4xf32>, tensor<8xf32>
  %5 = vector.transfer_write %2, %4[%0] {in_bounds = [true], permutation_map = affine_map<(d0) -> (d0)>} : vector<4xf32>, tensor<8xf32>
  %6 = vector.transfer_read %5[%0], %arg1 {in_bounds = [true], permutation_map = affine_map<(d0) -> (d0)>} : tensor<8xf32>, vector<4xf32>
  %7 = vector.reduction <add>, %6 : vector<4xf32> into f32
  return %7 : f32
}

// CHECK: func.func @main
// CHECK-NEXT:   %0 = arith.constant 0 : index
// CHECK-NEXT:   %1 = vector.from_elements %arg1, %arg2, %arg2, %arg1 : vector<4xf32>
// CHECK-NEXT:   %2 = vector.transfer_write %1, %arg0[%0] {in_bounds = [true], permutation_map = affine_map<(d0) -> (d0)>} : vector<4xf32>, tensor<8xf32>
// CHECK-NEXT:   %3 = vector.transfer_read %2[%0], %arg1 {in_bounds = [true], permutation_map = affine_map<(d0) -> (d0)>} : tensor<8xf32>, vector<4xf32>
// CHECK-NEXT:   %4 = vector.reduction <add>, %3 : vector<4xf32> into f32
// CHECK-NEXT:   return %4 : f32
// CHECK-NEXT: }
