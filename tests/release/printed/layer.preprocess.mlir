module attributes {hloopt.fast_math = "nsz", hloopt.target = {cores = 4 : i64, cpu = "generic", features = "", triple = "x86_64-unknown-linux-gnu"}} {
  func.func @main(%arg0: tensor<8x16xf32>, %arg1: tensor<16x8xf32>, %arg2: tensor<8xf32>) -> (tensor<8x8xf32>, tensor<8xf32>) attributes {hloopt.flops = 2304 : i64, hloopt.signature = (tensor<8x16xf32>, tensor<16x8xf32>, tensor<8xf32>) -> (tensor<8x8xf32>, tensor<8xf32>)} {
    %0 = arith.constant 0.000000e+00 : f32
    %1 = tensor.empty() : tensor<8x8xf32>
    %2 = linalg.fill ins(%0 : f32) outs(%1 : tensor<8x8xf32>) -> tensor<8x8xf32>
    %3 = linalg.generic {indexing_maps = [affine_map<(d0, d1, d2) -> (d0, d2)>, affine_map<(d0, d1, d2) -> (d2, d1)>, affine_map<(d0, d1, d2) -> (d0, d1)>], iterator_types = ["parallel", "parallel", "reduction"]} ins(%arg0, %arg1 : tensor<8x16xf32>, tensor<16x8xf32>) outs(%2 : tensor<8x8xf32>) {
    ^bb0(%arg3: f32, %arg4: f32, %arg5: f32):
      %4 = arith.mulf %arg3, %arg4 : f32
      %5 = arith.addf %arg5, %4 : f32
      linalg.yield %5 : f32
    } -> tensor<8x8xf32>
    %6 = linalg.generic {indexing_maps = [affine_map<(d0, d1) -> (d0, d1)>, affine_map<(d0, d1) -> (d1)>, affine_map<(d0, d1) -> (d0, d1)>], iterator_types = ["parallel", "parallel"]} ins(%3, %arg2 : tensor<8x8xf32>, tensor<8xf32>) outs(%1 : tensor<8x8xf32>) {
    ^bb0(%arg6: f32, %arg7: f32, %arg8: f32):
      %7 = arith.addf %arg6, %arg7 : f32
      %8 = arith.maximumf %7, %0 : f32
      linalg.yield %8 : f32
    } -> tensor<8x8xf32>
    %9 = tensor.empty() : tensor<8xf32>
    %10 = linalg.fill ins(%0 : f32) outs(%9 : tensor<8xf32>) -> tensor<8xf32>
    %11 = linalg.generic {indexing_maps = [affine_map<(d0, d1) -> (d0, d1)>, affine_map<(d0, d1) -> (d0)>], iterator_types = ["parallel", "reduction"]} ins(%6 : tensor<8x8xf32>) outs(%10 : tensor<8xf32>) {
    ^bb0(%arg9: f32, %arg10: f32):
      %12 = math.exp %arg9 : f32
      %13 = arith.addf %arg10, %12 : f32
      linalg.yield %13 : f32
    } -> tensor<8xf32>
    return %6, %11 : tensor<8x8xf32>, tensor<8xf32>
  }
}
