module attributes {gpu.container_module, hloopt.target = {cores = 4 : i64, cpu = "generic", features = "", triple = "x86_64-unknown-linux-gnu"}} {
  func.func @main(%arg0: memref<4x2xf32>, %arg1: memref<4x2xf32> {bufferize.result}) attributes {hloopt.flops = 12 : i64, hloopt.signature = (tensor<4x2xf32>) -> tensor<4x2xf32>} {
    %0 = arith.constant 2 : index
    %1 = arith.constant 1 : index
    %2 = arith.constant 8 : index
    %3 = arith.constant 0 : i8
    %4 = arith.constant 0 : i32
    %5 = arith.constant 3 : i32
    %6 = arith.constant 1 : i32
    %7 = memref.alloc() {alignment = 64 : i64} : memref<i32>
    linalg.fill ins(%4 : i32) outs(%7 : memref<i32>)
    %8 = gpu.wait async
    %9:2 = gpu.alloc async [%8] () : memref<8xf32>
    %10 = memref.reinterpret_cast %arg0 to offset: [0], sizes: [8], strides: [1] : memref<4x2xf32> to memref<8xf32>
    %11 = gpu.memcpy async [%9#1] %9#0, %10 : memref<8xf32>, memref<8xf32>
    %12:2 = gpu.alloc async [%11] () : memref<8xf32>
    %13 = gpu.launch_func async [%12#1] @kernels_0::@kernel_0 blocks in (%1, %1, %1) threads in (%2, %1, %1) args(%9#0 : memref<8xf32>, %12#0 : memref<8xf32>)
    %14 = gpu.dealloc async [%13] %9#0 : memref<8xf32>
    %15 = scf.while (%arg2 = %14) : (!gpu.async.token) -> !gpu.async.token {
      %16 = memref.alloc() {alignment = 64 : i64} : memref<i8>
      linalg.generic {indexing_maps = [affine_map<() -> ()>, affine_map<() -> ()>], iterator_types = []} ins(%7 : memref<i32>) outs(%16 : memref<i8>) {
      ^bb0(%arg3: i32, %arg4: i8):
        %17 = arith.cmpi slt, %arg3, %5 : i32
        %18 = arith.extui %17 : i1 to i8
        linalg.yield %18 : i8
      }
      %19 = memref.load %16[] : memref<i8>
      %20 = arith.cmpi ne, %19, %3 : i8
      memref.dealloc %16 : memref<i8>
      scf.condition(%20) %arg2 : !gpu.async.token
    } do {
    ^bb0(%arg5: !gpu.async.token):
      %21 = memref.load %7[] : memref<i32>
      %22 = arith.maxsi %21, %4 : i32
      %23 = arith.minsi %22, %5 : i32
      %24 = arith.index_cast %23 : i32 to index
      %25:2 = gpu.alloc async [%arg5] () : memref<2xf32>
      %26 = gpu.launch_func async [%25#1] @kernels_0::@kernel_1 blocks in (%1, %1, %1) threads in (%0, %1, %1) args(%12#0 : memref<8xf32>, %25#0 : memref<2xf32>, %21 : i32)
      %27 = gpu.launch_func async [%26] @kernels_0::@kernel_2 blocks in (%1, %1, %1) threads in (%0, %1, %1) args(%25#0 : memref<2xf32>, %12#0 : memref<8xf32>, %24 : index)
      %28 = gpu.dealloc async [%27] %25#0 : memref<2xf32>
      %29 = memref.alloc() {alignment = 64 : i64} : memref<i32>
      linalg.generic {indexing_maps = [affine_map<() -> ()>, affine_map<() -> ()>], iterator_types = []} ins(%7 : memref<i32>) outs(%29 : memref<i32>) {
      ^bb0(%arg6: i32, %arg7: i32):
        %30 = arith.addi %arg6, %6 : i32
        linalg.yield %30 : i32
      }
      linalg.copy ins(%29 : memref<i32>) outs(%7 : memref<i32>)
      memref.dealloc %29 : memref<i32>
      scf.yield %28 : !gpu.async.token
    }
    memref.dealloc %7 : memref<i32>
    %31 = memref.reinterpret_cast %arg1 to offset: [0], sizes: [8], strides: [1] : memref<4x2xf32> to memref<8xf32>
    %32 = gpu.memcpy async [%15] %31, %12#0 : memref<8xf32>, memref<8xf32>
    %33 = gpu.dealloc async [%32] %12#0 : memref<8xf32>
    gpu.wait [%33]
    return
  }
  gpu.module @kernels_0 {
    gpu.func @kernel_0(%arg0: memref<8xf32>, %arg1: memref<8xf32>) attributes {gpu.kernel, known_block_size = array<i32: 8, 1, 1>} {
      %0 = arith.constant 8 : index
      %1 = arith.constant 2 : i32
      %2 = "gpu.block_id"() <{dimension = #gpu<dim x>}> : () -> index
      %3 = "gpu.thread_id"() <{dimension = #gpu<dim x>}> : () -> index
      %4 = arith.muli %2, %0 : index
      %5 = arith.addi %4, %3 : index
      %6 = arith.index_castui %5 : index to i32
      %7 = arith.remui %6, %1 : i32
      %8 = arith.index_castui %7 : i32 to index
      %9 = arith.divui %6, %1 : i32
      %10 = arith.index_castui %9 : i32 to index
      %11 = affine.apply affine_map<(d0, d1) -> (d0 * 2 + d1)>(%10, %8)
      %12 = memref.load %arg0[%11] : memref<8xf32>
      memref.store %12, %arg1[%11] : memref<8xf32>
      gpu.return
    }
    gpu.func @kernel_1(%arg0: memref<8xf32>, %arg1: memref<2xf32>, %arg2: i32) attributes {gpu.kernel, known_block_size = array<i32: 2, 1, 1>} {
      %0 = arith.constant 2 : index
      %1 = arith.constant 0 : i32
      %2 = arith.constant 3 : i32
      %3 = "gpu.block_id"() <{dimension = #gpu<dim x>}> : () -> index
      %4 = "gpu.thread_id"() <{dimension = #gpu<dim x>}> : () -> index
      %5 = arith.muli %3, %0 : index
      %6 = arith.addi %5, %4 : index
      %7 = arith.maxsi %arg2, %1 : i32
      %8 = arith.minsi %7, %2 : i32
      %9 = arith.index_cast %8 : i32 to index
      %10 = affine.apply affine_map<(d0, d1) -> (d0 * 2 + d1)>(%9, %6)
      %11 = memref.load %arg0[%10] : memref<8xf32>
      %12 = math.sin %11 : f32
      memref.store %12, %arg1[%6] : memref<2xf32>
      gpu.return
    }
    gpu.func @kernel_2(%arg0: memref<2xf32>, %arg1: memref<8xf32>, %arg2: index) attributes {gpu.kernel, known_block_size = array<i32: 2, 1, 1>} {
      %0 = arith.constant 2 : index
      %1 = "gpu.block_id"() <{dimension = #gpu<dim x>}> : () -> index
      %2 = "gpu.thread_id"() <{dimension = #gpu<dim x>}> : () -> index
      %3 = arith.muli %1, %0 : index
      %4 = arith.addi %3, %2 : index
      %5 = memref.load %arg0[%4] : memref<2xf32>
      %6 = affine.apply affine_map<(d0, d1) -> (d0 + d1 * 2)>(%4, %arg2)
      memref.store %5, %arg1[%6] : memref<8xf32>
      gpu.return
    }
  }
}
