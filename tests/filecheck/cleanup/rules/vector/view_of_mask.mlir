// RUN: hloopt --canonicalize=only=view_of_mask %s | filecheck %s

// A row, slice or transpose of a mask is a mask, and so is one with other unit dimensions.
func.func @main(%arg0: memref<4xf32>, %arg1: f32) -> f32 {
  %0 = arith.constant 0 : index
  %1 = vector.broadcast %arg1 : f32 to vector<4xf32>
  %2 = vector.constant_mask [5] : vector<8xi1>
  %3 = vector.extract_strided_slice %2 {offsets = [2 : i64], sizes = [4 : i64], strides = [1 : i64]} : vector<8xi1> to vector<4xi1>
  %4 = vector.maskedload %arg0[%0], %3, %1 : memref<4xf32>, vector<4xi1>, vector<4xf32> into vector<4xf32>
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
