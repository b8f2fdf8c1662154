module attributes {hloopt.target = {cores = 4 : i64, cpu = "generic", features = "", triple = "x86_64-unknown-linux-gnu"}} {
  func.func @aligned_alloc(%arg0: memref<2x4x4xf32>, %arg1: memref<2x4x4xf32>, %arg2: memref<4x4xf32>) attributes {hloopt.flops = 256 : i64} {
    func.call @kernel_0(%arg0, %arg1, %arg2) : (memref<2x4x4xf32>, memref<2x4x4xf32>, memref<4x4xf32>) -> ()
    return
  }
  func.func @main(%arg0: memref<2x4x4xf32>, %arg1: memref<2x4x4xf32>, %arg2: memref<4x4xf32>) -> memref<4x4xf32> attributes {hloopt.flops = 272 : i64} {
    %0 = memref.alloc() : memref<4x4xf32>
    %1 = memref.alloc() : memref<4x4xf32>
    %2 = memref.reinterpret_cast %0 to offset: [0], sizes: [1, 16], strides: [16, 1] : memref<4x4xf32> to memref<1x16xf32>
    func.call @kernel_3(%2, %2) : (memref<1x16xf32>, memref<1x16xf32>) -> ()
    func.call @aligned_alloc(%arg0, %arg1, %0) : (memref<2x4x4xf32>, memref<2x4x4xf32>, memref<4x4xf32>) -> ()
    %3 = memref.reinterpret_cast %arg2 to offset: [0], sizes: [1, 16], strides: [16, 1] : memref<4x4xf32> to memref<1x16xf32>
    func.call @kernel_2(%2, %3, %2) : (memref<1x16xf32>, memref<1x16xf32>, memref<1x16xf32>) -> ()
    func.call @kernel_1(%0, %1) : (memref<4x4xf32>, memref<4x4xf32>) -> ()
    memref.dealloc %0 : memref<4x4xf32>
    return %1 : memref<4x4xf32>
  }
  func.func private @kernel_0(%arg0: memref<2x4x4xf32>, %arg1: memref<2x4x4xf32>, %arg2: memref<4x4xf32>) attributes {hloopt.bytes = 320 : i64, hloopt.flops = 256 : i64, hloopt.kernel, no_inline} {
    "xsmm.brgemm"(%arg0, %arg1, %arg2) : (memref<2x4x4xf32>, memref<2x4x4xf32>, memref<4x4xf32>) -> ()
    return
  }
  func.func private @kernel_1(%arg0: memref<4x4xf32>, %arg1: memref<4x4xf32>) attributes {hloopt.bytes = 128 : i64, hloopt.flops = 0 : i64, hloopt.kernel, no_inline} {
    "xsmm.unary"(%arg0, %arg1) <{kind = "transpose"}> : (memref<4x4xf32>, memref<4x4xf32>) -> ()
    return
  }
  func.func private @kernel_2(%arg0: memref<1x16xf32>, %arg1: memref<1x16xf32>, %arg2: memref<1x16xf32>) attributes {hloopt.bytes = 192 : i64, hloopt.flops = 0 : i64, hloopt.kernel, no_inline} {
    "xsmm.binary"(%arg0, %arg1, %arg2) <{kind = "add"}> : (memref<1x16xf32>, memref<1x16xf32>, memref<1x16xf32>) -> ()
    return
  }
  func.func private @kernel_3(%arg0: memref<1x16xf32>, %arg1: memref<1x16xf32>) attributes {hloopt.bytes = 128 : i64, hloopt.flops = 0 : i64, hloopt.kernel, no_inline} {
    "xsmm.unary"(%arg0, %arg1) <{kind = "zero"}> : (memref<1x16xf32>, memref<1x16xf32>) -> ()
    return
  }
}
