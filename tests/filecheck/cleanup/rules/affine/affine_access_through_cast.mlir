// RUN: hloopt --canonicalize=only=affine_access_through_cast %s | filecheck %s

// Read or write what was there before a cast that only hid its sizes.
func.func @main(%arg0: memref<4xf32>) -> f32 {
  %0 = memref.cast %arg0 : memref<4xf32> to memref<?xf32>
  %1 = affine.load %0[2] : memref<?xf32>
  return %1 : f32
}

// CHECK: func.func @main
// CHECK-NEXT:   %0 = affine.load %arg0[2] : memref<4xf32>
// CHECK-NEXT:   return %0 : f32
// CHECK-NEXT: }
