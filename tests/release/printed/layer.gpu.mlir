module attributes {gpu.container_module, hloopt.target = {cores = 4 : i64, cpu = "generic", features = "", triple = "x86_64-unknown-linux-gnu"}} {
  func.func @main(%arg0: memref<8x16xf32>, %arg1: memref<16x8xf32>, %arg2: memref<8xf32>, %arg3: memref<8x8xf32> {bufferize.result}, %arg4: memref<8xf32> {bufferize.result}) attributes {hloopt.flops = 2304 : i64, hloopt.signature = (tensor<8x16xf32>, tensor<16x8xf32>, tensor<8xf32>) -> (tensor<8x8xf32>, tensor<8xf32>)} {
    %0 = arith.constant 256 : index
    %1 = arith.constant 8 : index
    %2 = arith.constant 1 : index
    %3 = gpu.wait async
    %4:2 = gpu.alloc async [%3] () : memref<128xf32>
    %5 = memref.reinterpret_cast %arg0 to offset: [0], sizes: [128], strides: [1] : memref<8x16xf32> to memref<128xf32>
    %6 = gpu.memcpy async [%4#1] %4#0, %5 : memref<128xf32>, memref<128xf32>
    %7:2 = gpu.alloc async [%6] () : memref<128xf32>
    %8 = memref.reinterpret_cast %arg1 to offset: [0], sizes: [128], strides: [1] : memref<16x8xf32> to memref<128xf32>
    %9 = gpu.memcpy async [%7#1] %7#0, %8 : memref<128xf32>, memref<128xf32>
    %10:2 = gpu.alloc async [%9] () : memref<8xf32>
    %11 = gpu.memcpy async [%10#1] %10#0, %arg2 : memref<8xf32>, memref<8xf32>
    %12:2 = gpu.alloc async [%11] () : memref<64xf32>
    %13 = gpu.launch_func async [%12#1] @kernels_0::@kernel_0 blocks in (%2, %2, %2) threads in (%0, %2, %2) args(%4#0 : memref<128xf32>, %7#0 : memref<128xf32>, %10#0 : memref<8xf32>, %12#0 : memref<64xf32>)
    %14 = gpu.dealloc async [%13] %10#0 : memref<8xf32>
    %15 = gpu.dealloc async [%14] %7#0 : memref<128xf32>
    %16 = gpu.dealloc async [%15] %4#0 : memref<128xf32>
    %17:2 = gpu.alloc async [%16] () : memref<8xf32>
    %18 = gpu.launch_func async [%17#1] @kernels_0::@kernel_1 blocks in (%2, %2, %2) threads in (%1, %2, %2) args(%12#0 : memref<64xf32>, %17#0 : memref<8xf32>)
    %19 = memref.reinterpret_cast %arg3 to offset: [0], sizes: [64], strides: [1] : memref<8x8xf32> to memref<64xf32>
    %20 = gpu.memcpy async [%18] %19, %12#0 : memref<64xf32>, memref<64xf32>
    %21 = gpu.dealloc async [%20] %12#0 : memref<64xf32>
    %22 = gpu.memcpy async [%21] %arg4, %17#0 : memref<8xf32>, memref<8xf32>
    %23 = gpu.dealloc async [%22] %17#0 : memref<8xf32>
    gpu.wait [%23]
    return
  }
  gpu.module @kernels_0 {
    gpu.func @kernel_0(%arg0: memref<128xf32>, %arg1: memref<128xf32>, %arg2: memref<8xf32>, %arg3: memref<64xf32>) attributes {gpu.kernel, known_block_size = array<i32: 256, 1, 1>} {
      %0 = arith.constant 1 : index
      %1 = arith.constant 16 : index
      %2 = arith.constant 0 : index
      %3 = arith.constant 8 : index
      %4 = arith.constant 0.000000e+00 : f32
      %5 = arith.constant -0.000000e+00 : f32
      %6 = arith.constant 17 : index
      %7 = "gpu.thread_id"() <{dimension = #gpu<dim x>}> : () -> index
      %8 = memref.alloc() : memref<272xf32, #gpu.address_space<workgroup>>
      %9 = memref.alloc() : memref<272xf32, #gpu.address_space<workgroup>>
      %10 = arith.divui %7, %1 : index
      %11 = arith.remui %7, %1 : index
      %12 = arith.cmpi ult, %10, %3 : index
      %13 = arith.cmpi ult, %11, %3 : index
      %14 = arith.andi %12, %13 : i1
      %15 = arith.select %14, %4, %5 : f32
      %16 = scf.if %12 -> (f32) {
        %17 = affine.apply affine_map<(d0, d1) -> (d0 * 16 + d1)>(%10, %11)
        %18 = memref.load %arg0[%17] : memref<128xf32>
        scf.yield %18 : f32
      } else {
        scf.yield %5 : f32
      }
      %19 = arith.muli %11, %6 : index
      %20 = arith.addi %19, %10 : index
      memref.store %16, %8[%20] : memref<272xf32, #gpu.address_space<workgroup>>
      %21 = scf.if %13 -> (f32) {
        %22 = affine.apply affine_map<(d0, d1) -> (d0 * 8 + d1)>(%10, %11)
        %23 = memref.load %arg1[%22] : memref<128xf32>
        scf.yield %23 : f32
      } else {
        scf.yield %4 : f32
      }
      %24 = arith.muli %10, %6 : index
      %25 = arith.addi %24, %11 : index
      memref.store %21, %9[%25] : memref<272xf32, #gpu.address_space<workgroup>>
      "gpu.barrier"() : () -> ()
      %26 = scf.for %arg4 = %2 to %1 step %0 iter_args(%arg5 = %15) -> (f32) {
        %27 = arith.muli %arg4, %6 : index
        %28 = arith.addi %27, %10 : index
        %29 = memref.load %8[%28] : memref<272xf32, #gpu.address_space<workgroup>>
        %30 = arith.addi %27, %11 : index
        %31 = memref.load %9[%30] : memref<272xf32, #gpu.address_space<workgroup>>
        %32 = math.fma %29, %31, %arg5 : f32
        scf.yield %32 : f32
      }
      "gpu.barrier"() : () -> ()
      scf.if %14 {
        %33 = memref.load %arg2[%11] : memref<8xf32>
        %34 = arith.addf %26, %33 : f32
        %35 = arith.maximumf %34, %4 : f32
        %36 = affine.apply affine_map<(d0, d1) -> (d0 * 8 + d1)>(%10, %11)
        memref.store %35, %arg3[%36] : memref<64xf32>
      }
      gpu.return
    }
    gpu.func @kernel_1(%arg0: memref<64xf32>, %arg1: memref<8xf32>) attributes {gpu.kernel, known_block_size = array<i32: 8, 1, 1>} {
      %0 = arith.constant 8 : index
      %1 = arith.constant 0 : index
      %2 = arith.constant 1 : index
      %3 = arith.constant 0.000000e+00 : f32
      %4 = "gpu.block_id"() <{dimension = #gpu<dim x>}> : () -> index
      %5 = "gpu.thread_id"() <{dimension = #gpu<dim x>}> : () -> index
      %6 = arith.muli %4, %0 : index
      %7 = arith.addi %6, %5 : index
      %8 = scf.for %arg2 = %1 to %0 step %2 iter_args(%arg3 = %3) -> (f32) {
        %9 = affine.apply affine_map<(d0, d1) -> (d0 * 8 + d1)>(%7, %arg2)
        %10 = memref.load %arg0[%9] : memref<64xf32>
        %11 = math.exp %10 : f32
        %12 = arith.addf %arg3, %11 : f32
        scf.yield %12 : f32
      }
      memref.store %8, %arg1[%7] : memref<8xf32>
      gpu.return
    }
  }
}
