// RUN: hloopt --canonicalize=only=element_through_cast %s | filecheck %s

// Take an element from before a cast.
func.func @main(%arg0: tensor<4x6xf32>, %arg1: f32) -> f32 {
  %0 = arith.constant 1 : index
  %1 = tensor.cast %arg0 : tensor<4x6xf32> to tensor<?x?xf32>
  %2 = tensor.extract %1[%0, %0] : tensor<?x?xf32>
  return %2 : f32
}

// CHECK: func.func @main
// CHECK-NEXT:   %0 = arith.constant 1 : index
// CHECK-NEXT:   %1 = tensor.extract %arg0[%0, %0] : tensor<4x6xf32>
// CHECK-NEXT:   return %1 : f32
// CHECK-NEXT: }
