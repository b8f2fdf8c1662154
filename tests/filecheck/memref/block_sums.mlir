// RUN: hloopt --block-sums %s | filecheck %s

// CHECK-LABEL: @deep
// CHECK:         memref.subview %{{.*}}[0, 4096] [4, 907]
// CHECK:         memref.alloc() : memref<4x8xf64>
// CHECK:         scf.for
// CHECK:           linalg.fill
// CHECK:           memref.subview {{.*}} [4, 1024]
// CHECK:           arith.addf {{.*}} : f64
// CHECK:         arith.truncf
func.func @deep(%a: memref<4x5003xf32>, %b: memref<5003x8xf32>, %c: memref<4x8xf32>) {
  linalg.matmul ins(%a, %b : memref<4x5003xf32>, memref<5003x8xf32>) outs(%c : memref<4x8xf32>)
  return
}

// CHECK-LABEL: @shallow
// CHECK-NEXT:    linalg.matmul
func.func @shallow(%a: memref<4x4096xf32>, %b: memref<4096x8xf32>, %c: memref<4x8xf32>) {
  linalg.matmul ins(%a, %b : memref<4x4096xf32>, memref<4096x8xf32>) outs(%c : memref<4x8xf32>)
  return
}
