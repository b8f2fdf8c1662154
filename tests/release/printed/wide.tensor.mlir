module attributes {hloopt.target = {cores = 4 : i64, cpu = "generic", features = "", triple = "x86_64-unknown-linux-gnu"}} {
  func.func @main(%arg0: tensor<48x512xf32>, %arg1: tensor<512x1024xf32>) -> tensor<48x1024xf32> attributes {hloopt.flops = 50331648 : i64, hloopt.signature = (tensor<48x512xf32>, tensor<512x1024xf32>) -> tensor<48x1024xf32>} {
    %0 = arith.constant 0.000000e+00 : f32
    %1 = tensor.empty() : tensor<48x1024xf32>
    %2 = scf.forall (%arg2) in (16) shared_outs(%arg3 = %1) -> (tensor<48x1024xf32>) {
      %3 = affine.apply affine_map<(d0) -> (d0 * 64)>(%arg2)
      %4 = tensor.extract_slice %arg1[0, %3] [512, 64] [1, 1] : tensor<512x1024xf32> to tensor<512x64xf32>
      %5 = tensor.empty() : tensor<8x512x8xf32>
      %6 = linalg.generic {indexing_maps = [affine_map<(d0, d1) -> (d0, d1)>, affine_map<(d0, d1) -> (d1 floordiv 8, d0, d1 mod 8)>], iterator_types = ["parallel", "parallel"]} ins(%4 : tensor<512x64xf32>) outs(%5 : tensor<8x512x8xf32>) {
      ^bb0(%arg4: f32, %arg5: f32):
        linalg.yield %arg4 : f32
      } -> tensor<8x512x8xf32>
      %7 = tensor.extract_slice %arg3[0, %3] [48, 64] [1, 1] : tensor<48x1024xf32> to tensor<48x64xf32>
      %8 = linalg.fill ins(%0 : f32) outs(%7 : tensor<48x64xf32>) -> tensor<48x64xf32>
      %9 = linalg.generic {indexing_maps = [affine_map<(d0, d1, d2) -> (d0, d2)>, affine_map<(d0, d1, d2) -> (d1 floordiv 8, d2, d1 mod 8)>, affine_map<(d0, d1, d2) -> (d0, d1)>], iterator_types = ["parallel", "parallel", "reduction"]} ins(%arg0, %6 : tensor<48x512xf32>, tensor<8x512x8xf32>) outs(%8 : tensor<48x64xf32>) {
      ^bb0(%arg6: f32, %arg7: f32, %arg8: f32):
        %10 = arith.mulf %arg6, %arg7 : f32
        %11 = arith.addf %arg8, %10 : f32
        linalg.yield %11 : f32
      } -> tensor<48x64xf32>
      scf.forall.in_parallel {
        tensor.parallel_insert_slice %9 into %arg3[0, %3] [48, 64] [1, 1] : tensor<48x64xf32> into tensor<48x1024xf32>
      }
    }
    return %2 : tensor<48x1024xf32>
  }
}
