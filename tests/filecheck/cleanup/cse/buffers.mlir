// RUN: hloopt --cse --canonicalize %s | filecheck %s

// Each call makes a buffer of its own, though none has a side effect.
// CHECK-LABEL: @distinct
// CHECK-COUNT-2: @CreateBuffer
// CHECK-COUNT-2: @Pin
// CHECK-COUNT-2: @AllocateBuffer
func.func @distinct(%x: tensor<2xf32>) -> (memref<2xf32>, memref<2xf32>, memref<2xf32>, memref<2xf32>, tensor<2xf32>, tensor<2xf32>) {
  %0 = stablehlo.custom_call @CreateBuffer() {api_version = 4 : i32, has_side_effect = false} : () -> memref<2xf32>
  %1 = stablehlo.custom_call @CreateBuffer() {api_version = 4 : i32, has_side_effect = false} : () -> memref<2xf32>
  %2 = stablehlo.custom_call @Pin(%x) {api_version = 4 : i32, has_side_effect = false} : (tensor<2xf32>) -> memref<2xf32>
  %3 = stablehlo.custom_call @Pin(%x) {api_version = 4 : i32, has_side_effect = false} : (tensor<2xf32>) -> memref<2xf32>
  %4 = stablehlo.custom_call @AllocateBuffer() {has_side_effect = false} : () -> tensor<2xf32>
  %5 = stablehlo.custom_call @AllocateBuffer() {has_side_effect = false} : () -> tensor<2xf32>
  return %0, %1, %2, %3, %4, %5 : memref<2xf32>, memref<2xf32>, memref<2xf32>, memref<2xf32>, tensor<2xf32>, tensor<2xf32>
}

// The buffer may change between the two reads.
// CHECK-LABEL: @reads
// CHECK: @Unpin
// CHECK: memref.store
// CHECK: @Unpin
func.func @reads(%buffer: memref<f32>, %x: f32) -> (tensor<f32>, tensor<f32>) {
  %0 = stablehlo.custom_call @Unpin(%buffer) {api_version = 4 : i32, has_side_effect = false} : (memref<f32>) -> tensor<f32>
  memref.store %x, %buffer[] : memref<f32>
  %1 = stablehlo.custom_call @Unpin(%buffer) {api_version = 4 : i32, has_side_effect = false} : (memref<f32>) -> tensor<f32>
  return %0, %1 : tensor<f32>, tensor<f32>
}
