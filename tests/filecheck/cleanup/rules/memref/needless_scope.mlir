// RUN: hloopt --canonicalize=only=needless_scope %s | filecheck %s

// A scope that puts nothing on the stack, or ends with the one around it, is its body.
func.func @main(%arg0: memref<6xf32>) -> f32 {
  %0 = arith.constant 0 : index
  %1 = memref.alloca_scope -> (f32) {
    %2 = memref.load %arg0[%0] : memref<6xf32>
    memref.alloca_scope.return %2 : f32
  }
  return %1 : f32
}

// CHECK: func.func @main
// CHECK-NEXT:   %0 = arith.constant 0 : index
// CHECK-NEXT:   %1 = memref.load %arg0[%0] : memref<6xf32>
// CHECK-NEXT:   return %1 : f32
// CHECK-NEXT: }
