// RUN: hloopt --canonicalize=only=two_memory_space_casts %s | filecheck %s

// Two casts between memory spaces are none or one.
func.func @main(%arg0: memref<6xf32>) -> f32 {
  %0 = arith.constant 0 : index
  %1 = memref.memory_space_cast %arg0 : memref<6xf32> to memref<6xf32, 1 : i64>
  %2 = memref.memory_space_cast %1 : memref<6xf32, 1 : i64> to memref<6xf32>
  %3 = memref.load %2[%0] : memref<6xf32>
  return %3 : f32
}

// CHECK: func.func @main
// CHECK-NEXT:   %0 = arith.constant 0 : index
// CHECK-NEXT:   %1 = memref.load %arg0[%0] : memref<6xf32>
// CHECK-NEXT:   return %1 : f32
// CHECK-NEXT: }
