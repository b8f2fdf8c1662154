module attributes {hloopt.fast_math = "nsz", hloopt.target = {cores = 4 : i64, cpu = "generic", features = "", triple = "x86_64-unknown-linux-gnu"}} {
  func.func @main(%arg0: memref<8x16xf32>, %arg1: memref<16x8xf32>, %arg2: memref<8xf32>, %arg3: memref<8x8xf32> {bufferize.result}, %arg4: memref<8xf32> {bufferize.result}) attributes {hloopt.flops = 2304 : i64, hloopt.signature = (tensor<8x16xf32>, tensor<16x8xf32>, tensor<8xf32>) -> (tensor<8x8xf32>, tensor<8xf32>)} {
    %0 = memref.reinterpret_cast %arg0 to offset: [0], sizes: [1, 8, 16], strides: [1, 16, 1] : memref<8x16xf32> to memref<1x8x16xf32, strided<[1, 16, 1]>>
    %1 = memref.reinterpret_cast %arg1 to offset: [0], sizes: [1, 16, 8], strides: [1, 8, 1] : memref<16x8xf32> to memref<1x16x8xf32, strided<[1, 8, 1]>>
    func.call @kernel_1(%0, %1, %arg3, %arg2) : (memref<1x8x16xf32, strided<[1, 16, 1]>>, memref<1x16x8xf32, strided<[1, 8, 1]>>, memref<8x8xf32>, memref<8xf32>) -> ()
    func.call @kernel_0(%arg4, %arg3) : (memref<8xf32>, memref<8x8xf32>) -> ()
    return
  }
  func.func private @kernel_0(%arg0: memref<8xf32>, %arg1: memref<8x8xf32>) attributes {hloopt.bytes = 288 : i64, hloopt.flops = 128 : i64, hloopt.kernel, no_inline} {
    %0 = arith.constant 1 : index
    %1 = arith.constant 8 : index
    %2 = arith.constant 0 : index
    %3 = arith.constant 0.000000e+00 : f32
    %4 = memref.reinterpret_cast %arg1 to offset: [0], sizes: [64], strides: [1] : memref<8x8xf32> to memref<64xf32>
    scf.for %arg2 = %2 to %1 step %0 {
      %5 = affine.apply affine_map<(d0) -> (d0 * 8)>(%arg2)
      %6 = vector.load %4[%5] : memref<64xf32>, vector<8xf32>
      %7 = math.exp %6 : vector<8xf32>
      %8 = vector.reduction <add>, %7, %3 fastmath<reassoc> : vector<8xf32> into f32
      memref.store %8, %arg0[%arg2] : memref<8xf32>
    }
    return
  }
  func.func private @kernel_1(%arg0: memref<1x8x16xf32, strided<[1, 16, 1]>>, %arg1: memref<1x16x8xf32, strided<[1, 8, 1]>>, %arg2: memref<8x8xf32>, %arg3: memref<8xf32>) attributes {hloopt.bytes = 1312 : i64, hloopt.flops = 2048 : i64, hloopt.kernel, no_inline} {
    "xsmm.fused_brgemm"(%arg0, %arg1, %arg2, %arg3) <{beta_0, relu}> : (memref<1x8x16xf32, strided<[1, 16, 1]>>, memref<1x16x8xf32, strided<[1, 8, 1]>>, memref<8x8xf32>, memref<8xf32>) -> ()
    return
  }
}
