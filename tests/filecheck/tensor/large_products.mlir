// RUN: hloopt --target=avx2 --tensor %s | filecheck %s

// CHECK-LABEL: @large
// CHECK: scf.forall {{.*}} -> (tensor<256x4096x16xf32>)
// CHECK: scf.forall {{.*}} in (16, 16)
// CHECK: tensor<256x4096xf32>, tensor<16x4096x16xf32>) outs({{.*}} : tensor<256x256xf32>)
func.func @large(%a: tensor<4096x4096xf32>, %b: tensor<4096x4096xf32>, %c: tensor<4096x4096xf32>) -> tensor<4096x4096xf32> {
  %r = linalg.matmul ins(%a, %b : tensor<4096x4096xf32>, tensor<4096x4096xf32>) outs(%c : tensor<4096x4096xf32>) -> tensor<4096x4096xf32>
  return %r : tensor<4096x4096xf32>
}

// A tall matrix is read once, and not once for each few columns.
// CHECK-LABEL: @tall
// CHECK: ins({{.*}} : tensor<256x128xf32>, tensor<128x128xf32>)
func.func @tall(%a: tensor<65536x128xf32>, %b: tensor<128x128xf32>, %c: tensor<65536x128xf32>) -> tensor<65536x128xf32> {
  %r = linalg.matmul ins(%a, %b : tensor<65536x128xf32>, tensor<128x128xf32>) outs(%c : tensor<65536x128xf32>) -> tensor<65536x128xf32>
  return %r : tensor<65536x128xf32>
}
