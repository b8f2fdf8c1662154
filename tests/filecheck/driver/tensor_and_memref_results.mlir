// RUN: hloopt-run %s | filecheck %s

// The tensor goes into the caller's buffer, and the memref is returned.
// CHECK: out0: tensor<4xf32> = [2, 2, 2, 2]
// CHECK: out1: memref<4xf32> = [1, 1, 1, 1]
func.func @main(%x: tensor<4xf32>, %m: memref<4xf32>) -> (tensor<4xf32>, memref<4xf32>) {
  %y = arith.addf %x, %x : tensor<4xf32>
  return %y, %m : tensor<4xf32>, memref<4xf32>
}
