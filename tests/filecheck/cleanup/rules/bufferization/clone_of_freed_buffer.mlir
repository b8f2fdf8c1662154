// RUN: hloopt --canonicalize=only=clone_of_freed_buffer %s | filecheck %s

// Keep a buffer, instead of cloning it and at once freeing it.
func.func @main(%arg0: memref<6xf32>) -> f32 {
  %0 = arith.constant 0 : index
  %1 = memref.alloc() : memref<6xf32>
  memref.copy %arg0, %1 : memref<6xf32> to memref<6xf32>
  %2 = bufferization.clone %1 : memref<6xf32> to memref<6xf32>
  memref.dealloc %1 : memref<6xf32>
  %3 = memref.load %2[%0] : memref<6xf32>
  memref.dealloc %2 : memref<6xf32>
  return %3 : f32
}

// CHECK: func.func @main
// CHECK-NEXT:   %0 = arith.constant 0 : index
// CHECK-NEXT:   %1 = memref.alloc() : memref<6xf32>
// CHECK-NEXT:   memref.copy %arg0, %1 : memref<6xf32> to memref<6xf32>
// CHECK-NEXT:   %2 = memref.load %1[%0] : memref<6xf32>
// CHECK-NEXT:   memref.dealloc %1 : memref<6xf32>
// CHECK-NEXT:   return %2 : f32
// CHECK-NEXT: }
