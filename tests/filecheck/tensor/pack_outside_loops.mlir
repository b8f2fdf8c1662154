// RUN: hloopt --target=avx2 --pack-matmul %s | filecheck %s

// The loop does not change %w, so it is transposed once.
// CHECK:      linalg.generic {{.*}} ins(%arg1 : tensor<64x64xf32>)
// CHECK:      scf.for
// CHECK-NEXT:   linalg.generic {{.*}}"reduction"
func.func @main(%x: tensor<32x64xf32>, %w: tensor<64x64xf32>, %bias: tensor<32x64xf32>, %n: index) -> tensor<32x64xf32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %r = scf.for %i = %c0 to %n step %c1 iter_args(%h = %x) -> tensor<32x64xf32> {
    %0 = linalg.generic {
      indexing_maps = [affine_map<(m, n, k) -> (m, k)>, affine_map<(m, n, k) -> (n, k)>, affine_map<(m, n, k) -> (m, n)>],
      iterator_types = ["parallel", "parallel", "reduction"]
    } ins(%h, %w : tensor<32x64xf32>, tensor<64x64xf32>) outs(%bias : tensor<32x64xf32>) {
    ^bb0(%a: f32, %b: f32, %c: f32):
      %1 = arith.mulf %a, %b : f32
      %2 = arith.addf %c, %1 : f32
      linalg.yield %2 : f32
    } -> tensor<32x64xf32>
    scf.yield %0 : tensor<32x64xf32>
  }
  return %r : tensor<32x64xf32>
}
