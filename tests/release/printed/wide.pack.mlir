module attributes {hloopt.target = {cores = 4 : i64, cpu = "generic", features = "", triple = "x86_64-unknown-linux-gnu"}} {
  func.func @main(%arg0: tensor<48x512xf32>, %arg1: tensor<512x1024xf32>) -> tensor<48x1024xf32> attributes {hloopt.flops = 50331648 : i64, hloopt.signature = (tensor<48x512xf32>, tensor<512x1024xf32>) -> tensor<48x1024xf32>} {
    %0 = arith.constant 0.000000e+00 : f32
    %1 = tensor.empty() : tensor<48x1024xf32>
    %2 = linalg.fill ins(%0 : f32) outs(%1 : tensor<48x1024xf32>) -> tensor<48x1024xf32>
    %3 = tensor.empty() : tensor<128x512x8xf32>
    %4 = linalg.pack %arg1 outer_dims_perm = [1, 0] inner_dims_pos = [1] inner_tiles = [8] into %3 : tensor<512x1024xf32> -> tensor<128x512x8xf32>
    %5 = linalg.generic {indexing_maps = [affine_map<(d0, d1, d2) -> (d0, d2)>, affine_map<(d0, d1, d2) -> (d1 floordiv 8, d2, d1 mod 8)>, affine_map<(d0, d1, d2) -> (d0, d1)>], iterator_types = ["parallel", "parallel", "reduction"]} ins(%arg0, %4 : tensor<48x512xf32>, tensor<128x512x8xf32>) outs(%2 : tensor<48x1024xf32>) {
    ^bb0(%arg2: f32, %arg3: f32, %arg4: f32):
      %6 = arith.mulf %arg2, %arg3 : f32
      %7 = arith.addf %arg4, %6 : f32
      linalg.yield %7 : f32
    } -> tensor<48x1024xf32>
    return %5 : tensor<48x1024xf32>
  }
}
