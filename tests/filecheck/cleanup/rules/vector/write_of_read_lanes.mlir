// RUN: hloopt --canonicalize=only=write_of_read_lanes %s | filecheck %s

// Writing lanes back changes nothing, and writing all of another tensor gives that one.
func.func @main(%arg0: tensor<8xf32>, %arg1: f32, %arg2: f32) -> f32 {
  %0 = arith.constant 0 : index
  %1 = arith.constant 4 : index
  %2 = vector.from_elements %arg1, %arg2, %arg2, %arg1 : vector<4xf32>
  %3 = vector.transfer_read %arg0[%1], %arg1 {in_bounds = [true], permutation_map = affine_map<(d0) -> (d0)>} : tensor<8xf32>, vector<4xf32>
  %4 = vector.transfer_write %3, %arg0[%1] {in_bounds = [true], permutation_map = affine_map<(d0) -> (d0)>} : vector<4xf32>, tensor<8xf32>
  %5 = vector.transfer_read %4[%0], %arg1 {in_bounds = [true], permutation_map = affine_map<(d0) -> (d0)>} : tensor<8xf32>, vector<4xf32>
  %6 = vector.reduction <add>, %5 : vector<4xf32> into f32
  return %6 : f32
}

// CHECK: func.func @main
// CHECK-NEXT:   %0 = arith.constant 0 : index
// CHECK-NEXT:   %1 = vector.transfer_read %arg0[%0], %arg1 {in_bounds = [true], permutation_map = affine_map<(d0) -> (d0)>} : tensor<8xf32>, vector<4xf32>
// CHECK-NEXT:   %2 = vector.reduction <add>, %1 : vector<4xf32> into f32
// CHECK-NEXT:   return %2 : f32
// CHECK-NEXT: }
