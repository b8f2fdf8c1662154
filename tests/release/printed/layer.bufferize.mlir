module attributes {hloopt.fast_math = "nsz", hloopt.target = {cores = 4 : i64, cpu = "generic", features = "", triple = "x86_64-unknown-linux-gnu"}} {
  func.func @main(%arg0: memref<8x16xf32>, %arg1: memref<16x8xf32>, %arg2: memref<8xf32>, %arg3: memref<8x8xf32> {bufferize.result}, %arg4: memref<8xf32> {bufferize.result}) attributes {hloopt.flops = 2304 : i64, hloopt.signature = (tensor<8x16xf32>, tensor<16x8xf32>, tensor<8xf32>) -> (tensor<8x8xf32>, tensor<8xf32>)} {
    %0 = arith.constant 0.000000e+00 : f32
    %1 = memref.alloc() {alignment = 64 : i64} : memref<8x8xf32>
    linalg.fill ins(%0 : f32) outs(%1 : memref<8x8xf32>)
    linalg.generic {indexing_maps = [affine_map<(d0, d1, d2) -> (d0, d2)>, affine_map<(d0, d1, d2) -> (d2, d1)>, affine_map<(d0, d1, d2) -> (d0, d1)>], iterator_types = ["parallel", "parallel", "reduction"]} ins(%arg0, %arg1 : memref<8x16xf32>, memref<16x8xf32>) outs(%1 : memref<8x8xf32>) {
    ^bb0(%arg5: f32, %arg6: f32, %arg7: f32):
      %2 = arith.mulf %arg5, %arg6 : f32
      %3 = arith.addf %arg7, %2 : f32
      linalg.yield %3 : f32
    }
    linalg.generic {indexing_maps = [affine_map<(d0, d1) -> (d0, d1)>, affine_map<(d0, d1) -> (d1)>, affine_map<(d0, d1) -> (d0, d1)>], iterator_types = ["parallel", "parallel"]} ins(%1, %arg2 : memref<8x8xf32>, memref<8xf32>) outs(%arg3 : memref<8x8xf32>) {
    ^bb0(%arg8: f32, %arg9: f32, %arg10: f32):
      %4 = arith.addf %arg8, %arg9 : f32
      %5 = arith.maximumf %4, %0 : f32
      linalg.yield %5 : f32
    }
    linalg.fill ins(%0 : f32) outs(%arg4 : memref<8xf32>)
    linalg.generic {indexing_maps = [affine_map<(d0, d1) -> (d0, d1)>, affine_map<(d0, d1) -> (d0)>], iterator_types = ["parallel", "reduction"]} ins(%arg3 : memref<8x8xf32>) outs(%arg4 : memref<8xf32>) {
    ^bb0(%arg11: f32, %arg12: f32):
      %6 = math.exp %arg11 : f32
      %7 = arith.addf %arg12, %6 : f32
      linalg.yield %7 : f32
    }
    memref.dealloc %1 : memref<8x8xf32>
    return
  }
}
