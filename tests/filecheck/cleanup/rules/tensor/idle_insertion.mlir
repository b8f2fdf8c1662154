// RUN: hloopt --canonicalize=only=idle_insertion %s | filecheck %s

// Inserting no elements, or into a splat its own number, changes nothing.
func.func @main(%arg0: tensor<4x6xf32>, %arg1: tensor<0x2xf32>) -> tensor<4x6xf32> {
  %0 = tensor.insert_slice %arg1 into %arg0[1, 2] [0, 2] [1, 1] : tensor<0x2xf32> into tensor<4x6xf32>
  return %0 : tensor<4x6xf32>
}

// CHECK: func.func @main
// CHECK-NEXT:   return %arg0 : tensor<4x6xf32>
// CHECK-NEXT: }
