module attributes {hloopt.target = {cores = 4 : i64, cpu = "generic", features = "", triple = "x86_64-unknown-linux-gnu"}} {
  func.func @main(%arg0: memref<48x512xf32>, %arg1: memref<512x1024xf32>, %arg2: memref<48x1024xf32> {bufferize.result}) attributes {hloopt.flops = 50331648 : i64, hloopt.signature = (tensor<48x512xf32>, tensor<512x1024xf32>) -> tensor<48x1024xf32>} {
    func.call @kernel_0(%arg1, %arg2, %arg0) : (memref<512x1024xf32>, memref<48x1024xf32>, memref<48x512xf32>) -> ()
    return
  }
  func.func private @kernel_0(%arg0: memref<512x1024xf32>, %arg1: memref<48x1024xf32>, %arg2: memref<48x512xf32>) attributes {hloopt.bytes = 2392064 : i64, hloopt.flops = 50331648 : i64, hloopt.kernel, no_inline} {
    %0 = arith.constant 0 : index
    %1 = arith.constant 1 : index
    %2 = arith.constant 16 : index
    %3 = arith.constant 8 : index
    %4 = arith.constant 512 : index
    scf.parallel (%arg3) = (%0) to (%2) step (%1) {
      %5 = memref.alloca() {alignment = 64 : i64} : memref<131072xi8>
      %6 = affine.apply affine_map<(d0) -> (d0 * 64)>(%arg3)
      %7 = memref.subview %arg0[0, %6] [512, 64] [1, 1] : memref<512x1024xf32> to memref<512x64xf32, strided<[1024, 1], offset: ?>>
      %8 = memref.view %5[%0][] : memref<131072xi8> to memref<8x512x8xf32>
      %9:6 = memref.extract_strided_metadata %7 : memref<512x64xf32, strided<[1024, 1], offset: ?>> -> memref<f32>, index, index, index, index, index
      %10 = memref.reinterpret_cast %9#0 to offset: [%9#1], sizes: [523328], strides: [1] : memref<f32> to memref<523328xf32, strided<[1], offset: ?>>
      %11 = memref.reinterpret_cast %8 to offset: [0], sizes: [32768], strides: [1] : memref<8x512x8xf32> to memref<32768xf32>
      scf.for %arg4 = %0 to %3 step %1 {
        scf.for %arg5 = %0 to %4 step %1 {
          %12 = affine.apply affine_map<(d0, d1) -> (d0 * 1024 + d1 * 8)>(%arg5, %arg4)
          %13 = vector.load %10[%12] : memref<523328xf32, strided<[1], offset: ?>>, vector<8xf32>
          %14 = affine.apply affine_map<(d0, d1) -> (d0 * 8 + d1 * 4096)>(%arg5, %arg4)
          vector.store %13, %11[%14] : memref<32768xf32>, vector<8xf32>
        }
      }
      %15 = memref.subview %arg1[0, %6] [48, 64] [1, 1] : memref<48x1024xf32> to memref<48x64xf32, strided<[1024, 1], offset: ?>>
      scf.for %arg6 = %0 to %3 step %1 {
        %16 = affine.apply affine_map<(d0) -> (d0 * 4096)>(%arg6)
        %17 = memref.reinterpret_cast %8 to offset: [%16], sizes: [512, 8], strides: [8, 1] : memref<8x512x8xf32> to memref<512x8xf32, strided<[8, 1], offset: ?>>
        %18:6 = memref.extract_strided_metadata %15 : memref<48x64xf32, strided<[1024, 1], offset: ?>> -> memref<f32>, index, index, index, index, index
        %19 = affine.apply affine_map<(d0, d1) -> (d0 * 8 + d1)>(%arg6, %18#1)
        %20 = memref.reinterpret_cast %18#0 to offset: [%19], sizes: [48, 8], strides: [1024, 1] : memref<f32> to memref<48x8xf32, strided<[1024, 1], offset: ?>>
        %21 = affine.apply affine_map<(d0) -> (d0 + 64)>(%9#1)
        %22 = memref.reinterpret_cast %9#0 to offset: [%21], sizes: [512, 64], strides: [1024, 1] : memref<f32> to memref<512x64xf32, strided<[1024, 1], offset: ?>>
        "xsmm.prefetch"(%22) : (memref<512x64xf32, strided<[1024, 1], offset: ?>>) -> ()
        "xsmm.gemm"(%arg2, %17, %20) <{beta_0}> : (memref<48x512xf32>, memref<512x8xf32, strided<[8, 1], offset: ?>>, memref<48x8xf32, strided<[1024, 1], offset: ?>>) -> ()
      }
    }
    return
  }
}
