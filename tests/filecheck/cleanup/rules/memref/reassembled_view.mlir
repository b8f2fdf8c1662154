// RUN: hloopt --canonicalize=only=reassembled_view %s | filecheck %s

// A view that is made of another's offset, sizes and strides is that view.
func.func @main(%arg0: memref<6xf32>) -> f32 {
  %0 = arith.constant 0 : index
  %1:4 = memref.extract_strided_metadata %arg0 : memref<6xf32> -> memref<f32>, index, index, index
  %2 = memref.reinterpret_cast %1#0 to offset: [0], sizes: [6], strides: [1] : memref<f32> to memref<6xf32>
  %3 = memref.load %2[%0] : memref<6xf32>
  return %3 : f32
}

// CHECK: func.func @main
// CHECK-NEXT:   %0 = arith.constant 0 : index
// CHECK-NEXT:   %1 = memref.load %arg0[%0] : memref<6xf32>
// CHECK-NEXT:   return %1 : f32
// CHECK-NEXT: }
