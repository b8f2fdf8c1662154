// Large enough to be packed, prefetched and run on several threads.
func.func @main(%x: tensor<48x512xf32>, %w: tensor<512x1024xf32>) -> tensor<48x1024xf32> {
  %0 = stablehlo.dot_general %x, %w, contracting_dims = [1] x [0] : (tensor<48x512xf32>, tensor<512x1024xf32>) -> tensor<48x1024xf32>
  return %0 : tensor<48x1024xf32>
}
