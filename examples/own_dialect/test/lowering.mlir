// RUN: %poly-opt --poly-to-linalg %s | filecheck %s
// RUN: %poly-opt --poly-to-linalg=fma %s | filecheck %s --check-prefix=FMA
// RUN: %poly-opt --poly-to-linalg --default-pass-pipeline %s | filecheck %s --check-prefix=VECTOR

// CHECK: linalg.generic
// CHECK: arith.mulf
// CHECK: arith.addf
// CHECK-NOT: linalg.generic
// FMA: math.fma
// VECTOR: arith.mulf {{.*}} : vector<{{[0-9]+}}xf32>
func.func @twice(%x: tensor<64xf32>) -> (tensor<64xf32>, tensor<64xf32>) {
  %a = poly.eval %x, [2.0, 3.0] : tensor<64xf32> -> tensor<64xf32>
  %b = poly.eval %x, [2.0, 3.0] : tensor<64xf32> -> tensor<64xf32>
  return %a, %b : tensor<64xf32>, tensor<64xf32>
}
