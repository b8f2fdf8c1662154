module attributes {hloopt.target = {cores = 4 : i64, cpu = "generic", features = "", triple = "x86_64-unknown-linux-gnu"}} {
  func.func @main(%arg0: memref<48x512xf32>, %arg1: memref<512x1024xf32>, %arg2: memref<48x1024xf32> {bufferize.result}) attributes {hloopt.flops = 50331648 : i64, hloopt.signature = (tensor<48x512xf32>, tensor<512x1024xf32>) -> tensor<48x1024xf32>} {
    %0 = arith.constant 0.000000e+00 : f32
    scf.forall (%arg3) in (16) {
      %1 = affine.apply affine_map<(d0) -> (d0 * 64)>(%arg3)
      %2 = memref.subview %arg1[0, %1] [512, 64] [1, 1] : memref<512x1024xf32> to memref<512x64xf32, strided<[1024, 1], offset: ?>>
      %3 = memref.alloc() {alignment = 64 : i64} : memref<8x512x8xf32>
      linalg.generic {indexing_maps = [affine_map<(d0, d1) -> (d0, d1)>, affine_map<(d0, d1) -> (d1 floordiv 8, d0, d1 mod 8)>], iterator_types = ["parallel", "parallel"]} ins(%2 : memref<512x64xf32, strided<[1024, 1], offset: ?>>) outs(%3 : memref<8x512x8xf32>) {
      ^bb0(%arg4: f32, %arg5: f32):
        linalg.yield %arg4 : f32
      }
      %4 = memref.subview %arg2[0, %1] [48, 64] [1, 1] : memref<48x1024xf32> to memref<48x64xf32, strided<[1024, 1], offset: ?>>
      linalg.fill ins(%0 : f32) outs(%4 : memref<48x64xf32, strided<[1024, 1], offset: ?>>)
      linalg.generic {indexing_maps = [affine_map<(d0, d1, d2) -> (d0, d2)>, affine_map<(d0, d1, d2) -> (d1 floordiv 8, d2, d1 mod 8)>, affine_map<(d0, d1, d2) -> (d0, d1)>], iterator_types = ["parallel", "parallel", "reduction"]} ins(%arg0, %3 : memref<48x512xf32>, memref<8x512x8xf32>) outs(%4 : memref<48x64xf32, strided<[1024, 1], offset: ?>>) {
      ^bb0(%arg6: f32, %arg7: f32, %arg8: f32):
        %5 = arith.mulf %arg6, %arg7 : f32
        %6 = arith.addf %arg8, %5 : f32
        linalg.yield %6 : f32
      }
      memref.dealloc %3 : memref<8x512x8xf32>
    }
    return
  }
}
