// RUN: hloopt --target=avx2 --tile-and-fuse=tile=32,64,48 %s | filecheck %s
// RUN: not hloopt --tile-and-fuse=tile=32,64,0 %s 2>&1 | filecheck %s --check-prefix=ERROR
// RUN: not hloopt --tile-and-fuse=tile=8,8,8,8 %s 2>&1 | filecheck %s --check-prefix=ERROR

// ERROR: takes positive sizes, m,n or m,n,k

// The fill comes before the loop over k. The remainder and the epilogue come after it.
// CHECK-LABEL: @layer
// CHECK:         scf.forall (%{{.*}}) in (2, 2)
// CHECK:           %[[ZEROS:.*]] = linalg.fill
// CHECK:           %[[SUM:.*]] = scf.for {{.*}} iter_args(%{{.*}} = %[[ZEROS]]) -> (tensor<32x64xf32>)
// CHECK:             linalg.generic {{.*}} tensor<32x48xf32>, tensor<48x64xf32>)
// CHECK:             scf.yield
// CHECK:           linalg.generic {{.*}} tensor<32x5xf32>, tensor<5x64xf32>) outs(%[[SUM]]
// CHECK:           math.tanh
func.func @layer(%a: tensor<64x101xf32>, %b: tensor<101x128xf32>) -> tensor<64x128xf32> {
  %zero = arith.constant 0.0 : f32
  %blank = tensor.empty() : tensor<64x128xf32>
  %zeros = linalg.fill ins(%zero : f32) outs(%blank : tensor<64x128xf32>) -> tensor<64x128xf32>
  %0 = linalg.matmul ins(%a, %b : tensor<64x101xf32>, tensor<101x128xf32>) outs(%zeros : tensor<64x128xf32>) -> tensor<64x128xf32>
  %1 = linalg.tanh ins(%0 : tensor<64x128xf32>) outs(%blank : tensor<64x128xf32>) -> tensor<64x128xf32>
  return %1 : tensor<64x128xf32>
}

// CHECK-LABEL: @only_k_is_cut
// CHECK-NOT:     scf.forall
// CHECK:         scf.for {{.*}} iter_args
// CHECK:           linalg.generic {{.*}} tensor<8x48xf32>, tensor<48x16xf32>)
func.func @only_k_is_cut(%a: tensor<8x96xf32>, %b: tensor<96x16xf32>, %c: tensor<8x16xf32>) -> tensor<8x16xf32> {
  %0 = linalg.matmul ins(%a, %b : tensor<8x96xf32>, tensor<96x16xf32>) outs(%c : tensor<8x16xf32>) -> tensor<8x16xf32>
  return %0 : tensor<8x16xf32>
}

// CHECK-LABEL: @a_deep_sum_stays_in_blocks
// CHECK:         scf.for {{.*}} -> (tensor<8x16xf64>)
// CHECK:           linalg.fill
// CHECK:           scf.for {{.*}} -> (tensor<8x16xf32>)
// CHECK:             linalg.generic {{.*}} tensor<8x48xf32>, tensor<48x16xf32>)
// CHECK:           arith.addf {{.*}} : f64
func.func @a_deep_sum_stays_in_blocks(%a: tensor<8x10080xf32>, %b: tensor<10080x16xf32>, %c: tensor<8x16xf32>) -> tensor<8x16xf32> {
  %0 = linalg.matmul ins(%a, %b : tensor<8x10080xf32>, tensor<10080x16xf32>) outs(%c : tensor<8x16xf32>) -> tensor<8x16xf32>
  return %0 : tensor<8x16xf32>
}
