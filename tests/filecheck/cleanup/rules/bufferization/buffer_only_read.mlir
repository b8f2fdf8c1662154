// RUN: hloopt --canonicalize=only=buffer_only_read %s | filecheck %s

// Read the tensor in place of its buffer, if nothing does more than read that.
func.func @main(%arg0: tensor<6xf32>) -> tensor<6xf32> {
  %0 = bufferization.to_buffer %arg0 : tensor<6xf32> to memref<6xf32>
  %1 = bufferization.to_tensor %0 : memref<6xf32> to tensor<6xf32>
  return %1 : tensor<6xf32>
}

// CHECK: func.func @main
// CHECK-NEXT:   return %arg0 : tensor<6xf32>
// CHECK-NEXT: }
