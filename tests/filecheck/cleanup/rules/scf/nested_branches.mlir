// RUN: hloopt --canonicalize=only=nested_branches %s | filecheck %s

// A branch that holds only another tests both conditions at once.
func.func @main(%arg0: i1, %arg1: i1, %arg2: f32, %arg3: memref<f32>) -> f32 {
  scf.if %arg0 {
    scf.if %arg1 {
      memref.store %arg2, %arg3[] : memref<f32>
    }
  }
  return %arg2 : f32
}

// CHECK: func.func @main
// CHECK-NEXT:   %0 = arith.constant false
// CHECK-NEXT:   %1 = arith.select %arg0, %arg1, %0 : i1
// CHECK-NEXT:   scf.if %1 {
// CHECK-NEXT:     memref.store %arg2, %arg3[] : memref<f32>
// CHECK-NEXT:   }
// CHECK-NEXT:   return %arg2 : f32
// CHECK-NEXT: }
