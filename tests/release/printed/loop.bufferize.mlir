module attributes {hloopt.target = {cores = 4 : i64, cpu = "generic", features = "", triple = "x86_64-unknown-linux-gnu"}} {
  func.func @main(%arg0: memref<4x2xf32>, %arg1: memref<4x2xf32> {bufferize.result}) attributes {hloopt.flops = 12 : i64, hloopt.signature = (tensor<4x2xf32>) -> tensor<4x2xf32>} {
    %0 = arith.constant 0 : i8
    %1 = arith.constant 0 : i32
    %2 = arith.constant 3 : i32
    %3 = arith.constant 1 : i32
    %4 = memref.alloc() {alignment = 64 : i64} : memref<i32>
    linalg.fill ins(%1 : i32) outs(%4 : memref<i32>)
    linalg.copy ins(%arg0 : memref<4x2xf32>) outs(%arg1 : memref<4x2xf32>)
    scf.while : () -> () {
      %5 = memref.alloc() {alignment = 64 : i64} : memref<i8>
      linalg.generic {indexing_maps = [affine_map<() -> ()>, affine_map<() -> ()>], iterator_types = []} ins(%4 : memref<i32>) outs(%5 : memref<i8>) {
      ^bb0(%arg2: i32, %arg3: i8):
        %6 = arith.cmpi slt, %arg2, %2 : i32
        %7 = arith.extui %6 : i1 to i8
        linalg.yield %7 : i8
      }
      %8 = memref.load %5[] : memref<i8>
      %9 = arith.cmpi ne, %8, %0 : i8
      memref.dealloc %5 : memref<i8>
      scf.condition(%9)
    } do {
      %10 = memref.load %4[] : memref<i32>
      %11 = arith.maxsi %10, %1 : i32
      %12 = arith.minsi %11, %2 : i32
      %13 = arith.index_cast %12 : i32 to index
      %14 = memref.alloc() {alignment = 64 : i64} : memref<1x2xf32>
      linalg.generic {indexing_maps = [affine_map<(d0) -> ()>, affine_map<(d0) -> (0, d0)>], iterator_types = ["parallel"]} ins(%4 : memref<i32>) outs(%14 : memref<1x2xf32>) {
      ^bb0(%arg4: i32, %arg5: f32):
        %15 = linalg.index 0 : index
        %16 = arith.maxsi %arg4, %1 : i32
        %17 = arith.minsi %16, %2 : i32
        %18 = arith.index_cast %17 : i32 to index
        %19 = memref.load %arg1[%18, %15] : memref<4x2xf32>
        %20 = math.sin %19 : f32
        linalg.yield %20 : f32
      }
      %21 = memref.subview %arg1[%13, 0] [1, 2] [1, 1] : memref<4x2xf32> to memref<1x2xf32, strided<[2, 1], offset: ?>>
      linalg.copy ins(%14 : memref<1x2xf32>) outs(%21 : memref<1x2xf32, strided<[2, 1], offset: ?>>)
      linalg.generic {indexing_maps = [affine_map<() -> ()>], iterator_types = []} outs(%4 : memref<i32>) {
      ^bb0(%arg6: i32):
        %22 = arith.addi %arg6, %3 : i32
        linalg.yield %22 : i32
      }
      memref.dealloc %14 : memref<1x2xf32>
      scf.yield
    }
    memref.dealloc %4 : memref<i32>
    return
  }
}
