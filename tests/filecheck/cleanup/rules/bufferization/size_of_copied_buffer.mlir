// RUN: hloopt --canonicalize=only=size_of_copied_buffer %s | filecheck %s

// Take a size from the buffer that a tensor or a clone was made of.
func.func @main(%arg0: memref<6xf32>) -> index {
  %0 = arith.constant 0 : index
  %1 = bufferization.to_tensor %arg0 : memref<6xf32> to tensor<6xf32>
  %2 = tensor.dim %1, %0 : tensor<6xf32>
  return %2 : index
}

// CHECK: func.func @main
// CHECK-NEXT:   %0 = arith.constant 0 : index
// CHECK-NEXT:   %1 = memref.dim %arg0, %0 : memref<6xf32>
// CHECK-NEXT:   return %1 : index
// CHECK-NEXT: }
