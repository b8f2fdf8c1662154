// RUN: hloopt --canonicalize=only=static_memref %s | filecheck %s

// Put into the type of a buffer or view what is constant, or what a cast had hidden.
func.func @main(%arg0: memref<6xf32>) -> f32 {
  %0 = arith.constant 0 : index
  %1 = memref.cast %arg0 : memref<6xf32> to memref<?xf32>
  %2 = memref.subview %1[%0] [2] [2] : memref<?xf32> to memref<2xf32, strided<[2], offset: ?>>
  %3 = memref.load %2[%0] : memref<2xf32, strided<[2], offset: ?>>
  return %3 : f32
}

// CHECK: func.func @main
// CHECK-NEXT:   %0 = arith.constant 0 : index
// CHECK-NEXT:   %1 = memref.subview %arg0[0] [2] [2] : memref<6xf32> to memref<2xf32, strided<[2]>>
// CHECK-NEXT:   %2 = memref.cast %1 : memref<2xf32, strided<[2]>> to memref<2xf32, strided<[2], offset: ?>>
// CHECK-NEXT:   %3 = memref.load %2[%0] : memref<2xf32, strided<[2], offset: ?>>
// CHECK-NEXT:   return %3 : f32
// CHECK-NEXT: }
