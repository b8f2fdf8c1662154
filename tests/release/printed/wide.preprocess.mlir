module attributes {hloopt.target = {cores = 4 : i64, cpu = "generic", features = "", triple = "x86_64-unknown-linux-gnu"}} {
  func.func @main(%arg0: tensor<48x512xf32>, %arg1: tensor<512x1024xf32>) -> tensor<48x1024xf32> attributes {hloopt.flops = 50331648 : i64, hloopt.signature = (tensor<48x512xf32>, tensor<512x1024xf32>) -> tensor<48x1024xf32>} {
    %0 = arith.constant 0.000000e+00 : f32
    %1 = tensor.empty() : tensor<48x1024xf32>
    %2 = linalg.fill ins(%0 : f32) outs(%1 : tensor<48x1024xf32>) -> tensor<48x1024xf32>
    %3 = linalg.generic {indexing_maps = [affine_map<(d0, d1, d2) -> (d0, d2)>, affine_map<(d0, d1, d2) -> (d2, d1)>, affine_map<(d0, d1, d2) -> (d0, d1)>], iterator_types = ["parallel", "parallel", "reduction"]} ins(%arg0, %arg1 : tensor<48x512xf32>, tensor<512x1024xf32>) outs(%2 : tensor<48x1024xf32>) {
    ^bb0(%arg2: f32, %arg3: f32, %arg4: f32):
      %4 = arith.mulf %arg2, %arg3 : f32
      %5 = arith.addf %arg4, %4 : f32
      linalg.yield %5 : f32
    } -> tensor<48x1024xf32>
    return %3 : tensor<48x1024xf32>
  }
}
