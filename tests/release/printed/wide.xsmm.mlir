module attributes {hloopt.target = {cores = 4 : i64, cpu = "generic", features = "", triple = "x86_64-unknown-linux-gnu"}} {
  func.func @main(%arg0: memref<48x512xf32>, %arg1: memref<512x1024xf32>, %arg2: memref<48x1024xf32> {bufferize.result}) attributes {hloopt.flops = 50331648 : i64, hloopt.signature = (tensor<48x512xf32>, tensor<512x1024xf32>) -> tensor<48x1024xf32>} {
    func.call @kernel_0(%arg1, %arg2, %arg0) : (memref<512x1024xf32>, memref<48x1024xf32>, memref<48x512xf32>) -> ()
    return
  }
  func.func private @kernel_0(%arg0: memref<512x1024xf32>, %arg1: memref<48x1024xf32>, %arg2: memref<48x512xf32>) attributes {hloopt.bytes = 2392064 : i64, hloopt.flops = 50331648 : i64, hloopt.kernel, no_inline} {
    %0 = arith.constant 8 : index
    %1 = arith.constant 1 : index
    %2 = arith.constant 512 : index
    %3 = arith.constant 0 : index
    scf.forall (%arg3) in (16) {
      %4 = affine.apply affine_map<(d0) -> (d0 * 64)>(%arg3)
      %5 = memref.subview %arg0[0, %4] [512, 64] [1, 1] : memref<512x1024xf32> to memref<512x64xf32, strided<[1024, 1], offset: ?>>
      %6 = memref.alloc() {alignment = 64 : i64} : memref<8x512x8xf32>
      %7:6 = memref.extract_strided_metadata %5 : memref<512x64xf32, strided<[1024, 1], offset: ?>> -> memref<f32>, index, index, index, index, index
      %8 = memref.reinterpret_cast %7#0 to offset: [%7#1], sizes: [523328], strides: [1] : memref<f32> to memref<523328xf32, strided<[1], offset: ?>>
      %9 = memref.reinterpret_cast %6 to offset: [0], sizes: [32768], strides: [1] : memref<8x512x8xf32> to memref<32768xf32>
      scf.for %arg4 = %3 to %0 step %1 {
        scf.for %arg5 = %3 to %2 step %1 {
          %10 = affine.apply affine_map<(d0, d1) -> (d0 * 1024 + d1 * 8)>(%arg5, %arg4)
          %11 = vector.load %8[%10] : memref<523328xf32, strided<[1], offset: ?>>, vector<8xf32>
          %12 = affine.apply affine_map<(d0, d1) -> (d0 * 8 + d1 * 4096)>(%arg5, %arg4)
          vector.store %11, %9[%12] : memref<32768xf32>, vector<8xf32>
        }
      }
      %13 = memref.subview %arg1[0, %4] [48, 64] [1, 1] : memref<48x1024xf32> to memref<48x64xf32, strided<[1024, 1], offset: ?>>
      scf.for %arg6 = %3 to %0 step %1 {
        %14 = affine.apply affine_map<(d0) -> (d0 * 4096)>(%arg6)
        %15 = memref.reinterpret_cast %6 to offset: [%14], sizes: [512, 8], strides: [8, 1] : memref<8x512x8xf32> to memref<512x8xf32, strided<[8, 1], offset: ?>>
        %16:6 = memref.extract_strided_metadata %13 : memref<48x64xf32, strided<[1024, 1], offset: ?>> -> memref<f32>, index, index, index, index, index
        %17 = affine.apply affine_map<(d0, d1) -> (d0 * 8 + d1)>(%arg6, %16#1)
        %18 = memref.reinterpret_cast %16#0 to offset: [%17], sizes: [48, 8], strides: [1024, 1] : memref<f32> to memref<48x8xf32, strided<[1024, 1], offset: ?>>
        %19 = affine.apply affine_map<(d0) -> (d0 + 64)>(%7#1)
        %20 = memref.reinterpret_cast %7#0 to offset: [%19], sizes: [512, 64], strides: [1024, 1] : memref<f32> to memref<512x64xf32, strided<[1024, 1], offset: ?>>
        "xsmm.prefetch"(%20) : (memref<512x64xf32, strided<[1024, 1], offset: ?>>) -> ()
        "xsmm.gemm"(%arg2, %15, %18) <{beta_0}> : (memref<48x512xf32>, memref<512x8xf32, strided<[8, 1], offset: ?>>, memref<48x8xf32, strided<[1024, 1], offset: ?>>) -> ()
      }
      memref.dealloc %6 : memref<8x512x8xf32>
    }
    return
  }
}
