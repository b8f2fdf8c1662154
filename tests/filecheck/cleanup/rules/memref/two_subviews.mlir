// RUN: hloopt --canonicalize=only=two_subviews %s | filecheck %s

// A static subview of a static subview is one subview.
func.func @main(%arg0: memref<6xf32>) -> f32 {
  %0 = arith.constant 0 : index
  %1 = memref.subview %arg0[2] [4] [1] : memref<6xf32> to memref<4xf32, strided<[1], offset: 2>>
  %2 = memref.subview %1[1] [2] [2] : memref<4xf32, strided<[1], offset: 2>> to memref<2xf32, strided<[2], offset: 3>>
  %3 = memref.load %2[%0] : memref<2xf32, strided<[2], offset: 3>>
  return %3 : f32
}

// CHECK: func.func @main
// CHECK-NEXT:   %0 = arith.constant 0 : index
// CHECK-NEXT:   %1 = memref.subview %arg0[3] [2] [2] : memref<6xf32> to memref<2xf32, strided<[2], offset: 3>>
// CHECK-NEXT:   %2 = memref.load %1[%0] : memref<2xf32, strided<[2], offset: 3>>
// CHECK-NEXT:   return %2 : f32
// CHECK-NEXT: }
