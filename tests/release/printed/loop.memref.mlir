module attributes {hloopt.target = {cores = 4 : i64, cpu = "generic", features = "", triple = "x86_64-unknown-linux-gnu"}} {
  func.func @main(%arg0: memref<4x2xf32>, %arg1: memref<4x2xf32> {bufferize.result}, %arg2: memref<128xi8> {hloopt.workspace}) attributes {hloopt.flops = 12 : i64, hloopt.signature = (tensor<4x2xf32>) -> tensor<4x2xf32>} {
    %0 = arith.constant 64 : index
    %1 = arith.constant 0 : index
    %2 = arith.constant 0 : i8
    %3 = arith.constant 0 : i32
    %4 = arith.constant 3 : i32
    %5 = memref.view %arg2[%1][] : memref<128xi8> to memref<i32>
    func.call @kernel_5(%5) : (memref<i32>) -> ()
    func.call @kernel_4(%arg0, %arg1) : (memref<4x2xf32>, memref<4x2xf32>) -> ()
    scf.while : () -> () {
      %6 = memref.view %arg2[%0][] : memref<128xi8> to memref<i8>
      func.call @kernel_0(%5, %6) : (memref<i32>, memref<i8>) -> ()
      %7 = memref.load %6[] : memref<i8>
      %8 = arith.cmpi ne, %7, %2 : i8
      scf.condition(%8)
    } do {
      %9 = memref.load %5[] : memref<i32>
      %10 = arith.maxsi %9, %3 : i32
      %11 = arith.minsi %10, %4 : i32
      %12 = arith.index_cast %11 : i32 to index
      %13 = memref.view %arg2[%0][] : memref<128xi8> to memref<1x2xf32>
      func.call @kernel_3(%5, %13, %arg1) : (memref<i32>, memref<1x2xf32>, memref<4x2xf32>) -> ()
      %14 = memref.subview %arg1[%12, 0] [1, 2] [1, 1] : memref<4x2xf32> to memref<1x2xf32, strided<[2, 1], offset: ?>>
      func.call @kernel_2(%13, %14) : (memref<1x2xf32>, memref<1x2xf32, strided<[2, 1], offset: ?>>) -> ()
      func.call @kernel_1(%5) : (memref<i32>) -> ()
      scf.yield
    }
    return
  }
  func.func private @kernel_0(%arg0: memref<i32>, %arg1: memref<i8>) attributes {hloopt.bytes = 5 : i64, hloopt.flops = 0 : i64, hloopt.kernel, no_inline} {
    %0 = arith.constant 0 : index
    %1 = arith.constant 3 : i32
    %2 = memref.reinterpret_cast %arg0 to offset: [0], sizes: [1], strides: [1] : memref<i32> to memref<1xi32>
    %3 = memref.reinterpret_cast %arg1 to offset: [0], sizes: [1], strides: [1] : memref<i8> to memref<1xi8>
    %4 = memref.load %2[%0] : memref<1xi32>
    %5 = arith.cmpi slt, %4, %1 : i32
    %6 = arith.extui %5 : i1 to i8
    memref.store %6, %3[%0] : memref<1xi8>
    return
  }
  func.func private @kernel_1(%arg0: memref<i32>) attributes {hloopt.bytes = 4 : i64, hloopt.flops = 0 : i64, hloopt.kernel, no_inline} {
    %0 = arith.constant 0 : index
    %1 = arith.constant 1 : i32
    %2 = memref.reinterpret_cast %arg0 to offset: [0], sizes: [1], strides: [1] : memref<i32> to memref<1xi32>
    %3 = memref.load %2[%0] : memref<1xi32>
    %4 = arith.addi %3, %1 : i32
    memref.store %4, %2[%0] : memref<1xi32>
    return
  }
  func.func private @kernel_2(%arg0: memref<1x2xf32>, %arg1: memref<1x2xf32, strided<[2, 1], offset: ?>>) attributes {hloopt.bytes = 16 : i64, hloopt.flops = 0 : i64, hloopt.kernel, no_inline} {
    %0 = arith.constant 0 : index
    %1 = memref.reinterpret_cast %arg0 to offset: [0], sizes: [2], strides: [1] : memref<1x2xf32> to memref<2xf32>
    %2:6 = memref.extract_strided_metadata %arg1 : memref<1x2xf32, strided<[2, 1], offset: ?>> -> memref<f32>, index, index, index, index, index
    %3 = memref.reinterpret_cast %2#0 to offset: [%2#1], sizes: [2], strides: [1] : memref<f32> to memref<2xf32, strided<[1], offset: ?>>
    %4 = vector.load %1[%0] : memref<2xf32>, vector<2xf32>
    vector.store %4, %3[%0] : memref<2xf32, strided<[1], offset: ?>>, vector<2xf32>
    return
  }
  func.func private @kernel_3(%arg0: memref<i32>, %arg1: memref<1x2xf32>, %arg2: memref<4x2xf32>) attributes {hloopt.bytes = 44 : i64, hloopt.flops = 2 : i64, hloopt.kernel, no_inline} {
    %0 = arith.constant 0 : index
    %1 = arith.constant 0 : i32
    %2 = arith.constant 3 : i32
    %3 = memref.reinterpret_cast %arg0 to offset: [0], sizes: [1], strides: [1] : memref<i32> to memref<1xi32>
    %4 = memref.reinterpret_cast %arg2 to offset: [0], sizes: [8], strides: [1] : memref<4x2xf32> to memref<8xf32>
    %5 = memref.reinterpret_cast %arg1 to offset: [0], sizes: [2], strides: [1] : memref<1x2xf32> to memref<2xf32>
    %6 = memref.load %3[%0] : memref<1xi32>
    %7 = arith.maxsi %6, %1 : i32
    %8 = arith.minsi %7, %2 : i32
    %9 = arith.index_cast %8 : i32 to index
    %10 = affine.apply affine_map<(d0) -> (d0 * 2)>(%9)
    %11 = vector.load %4[%10] : memref<8xf32>, vector<2xf32>
    %12 = math.sin %11 : vector<2xf32>
    vector.store %12, %5[%0] : memref<2xf32>, vector<2xf32>
    return
  }
  func.func private @kernel_4(%arg0: memref<4x2xf32>, %arg1: memref<4x2xf32>) attributes {hloopt.bytes = 64 : i64, hloopt.flops = 0 : i64, hloopt.kernel, no_inline} {
    %0 = arith.constant 0 : index
    %1 = memref.reinterpret_cast %arg0 to offset: [0], sizes: [8], strides: [1] : memref<4x2xf32> to memref<8xf32>
    %2 = memref.reinterpret_cast %arg1 to offset: [0], sizes: [8], strides: [1] : memref<4x2xf32> to memref<8xf32>
    %3 = vector.load %1[%0] : memref<8xf32>, vector<8xf32>
    vector.store %3, %2[%0] : memref<8xf32>, vector<8xf32>
    return
  }
  func.func private @kernel_5(%arg0: memref<i32>) attributes {hloopt.bytes = 4 : i64, hloopt.flops = 0 : i64, hloopt.kernel, no_inline} {
    %0 = arith.constant 0 : index
    %1 = arith.constant 0 : i32
    %2 = memref.reinterpret_cast %arg0 to offset: [0], sizes: [1], strides: [1] : memref<i32> to memref<1xi32>
    memref.store %1, %2[%0] : memref<1xi32>
    return
  }
}
