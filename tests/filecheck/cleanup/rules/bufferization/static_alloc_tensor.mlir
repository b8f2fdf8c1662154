// RUN: hloopt --canonicalize=only=static_alloc_tensor %s | filecheck %s

// Make constant sizes static.
func.func @main(%arg0: f32) -> tensor<?xf32> {
  %0 = arith.constant 6 : index
  %1 = bufferization.alloc_tensor(%0) : tensor<?xf32>
  %2 = linalg.fill ins(%arg0 : f32) outs(%1 : tensor<?xf32>) -> tensor<?xf32>
  return %2 : tensor<?xf32>
}

// CHECK: func.func @main
// CHECK-NEXT:   %0 = bufferization.alloc_tensor() : tensor<6xf32>
// CHECK-NEXT:   %1 = tensor.cast %0 : tensor<6xf32> to tensor<?xf32>
// CHECK-NEXT:   %2 = linalg.fill ins(%arg0 : f32) outs(%1 : tensor<?xf32>) -> tensor<?xf32>
// CHECK-NEXT:   return %2 : tensor<?xf32>
// CHECK-NEXT: }
