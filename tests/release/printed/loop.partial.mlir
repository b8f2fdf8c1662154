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
    %6 = memref.view %arg2[%0][] : memref<128xi8> to memref<i8>
    %7 = memref.view %arg2[%0][] : memref<128xi8> to memref<1x2xf32>
    scf.while : () -> () {
      func.call @kernel_0(%5, %6) : (memref<i32>, memref<i8>) -> ()
      %8 = memref.load %6[] : memref<i8>
      %9 = arith.cmpi ne, %8, %2 : i8
      scf.condition(%9)
    } do {
      %10 = memref.load %5[] : memref<i32>
      %11 = arith.maxsi %10, %3 : i32
      %12 = arith.minsi %11, %4 : i32
      %13 = arith.index_cast %12 : i32 to index
      func.call @kernel_3(%5, %7, %arg1) : (memref<i32>, memref<1x2xf32>, memref<4x2xf32>) -> ()
      %14 = memref.subview %arg1[%13, 0] [1, 2] [1, 1] : memref<4x2xf32> to memref<1x2xf32, strided<[2, 1], offset: ?>>
      func.call @kernel_2(%7, %14) : (memref<1x2xf32>, memref<1x2xf32, strided<[2, 1], offset: ?>>) -> ()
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
    %0 = arith.constant 2 : index
    %1 = arith.constant 0 : index
    %2 = arith.constant 0 : i32
    %3 = arith.constant 3 : i32
    %4 = memref.reinterpret_cast %arg0 to offset: [0], sizes: [1], strides: [1] : memref<i32> to memref<1xi32>
    %5 = memref.reinterpret_cast %arg2 to offset: [0], sizes: [8], strides: [1] : memref<4x2xf32> to memref<8xf32>
    %6 = memref.reinterpret_cast %arg1 to offset: [0], sizes: [2], strides: [1] : memref<1x2xf32> to memref<2xf32>
    %7 = memref.load %4[%1] : memref<1xi32>
    %8 = arith.maxsi %7, %2 : i32
    %9 = arith.minsi %8, %3 : i32
    %10 = arith.index_cast %9 : i32 to index
    %11 = arith.muli %10, %0 : index
    %12 = vector.load %5[%11] : memref<8xf32>, vector<2xf32>
    %13 = func.call @sin_2xf32_0(%12) : (vector<2xf32>) -> vector<2xf32>
    vector.store %13, %6[%1] : memref<2xf32>, vector<2xf32>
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
  func.func private @sin_2xf32_0(%arg0: vector<2xf32>) -> vector<2xf32> attributes {hloopt.inline} {
    %0 = arith.constant 1 : index
    %1 = arith.constant 2 : index
    %2 = arith.constant 0 : index
    %3 = arith.constant dense<4.194304e+06> : vector<2xf32>
    %4 = arith.constant dense<0.000000e+00> : vector<2xf32>
    %5 = arith.constant dense<30> : vector<2xi32>
    %6 = arith.constant dense<2> : vector<2xi32>
    %7 = arith.constant dense<1.000000e+00> : vector<2xf32>
    %8 = arith.constant dense<-5.000000e-01> : vector<2xf32>
    %9 = arith.constant dense<4.166662e-02> : vector<2xf32>
    %10 = arith.constant dense<-1.3886675e-03> : vector<2xf32>
    %11 = arith.constant dense<2.438292e-05> : vector<2xf32>
    %12 = arith.constant dense<0> : vector<2xi32>
    %13 = arith.constant dense<1> : vector<2xi32>
    %14 = arith.constant dense<-1.6666655e-01> : vector<2xf32>
    %15 = arith.constant dense<8.3321575e-03> : vector<2xf32>
    %16 = arith.constant dense<-1.9514785e-04> : vector<2xf32>
    %17 = arith.constant dense<8.705515695504166e-10> : vector<2xf64>
    %18 = arith.constant dense<-1.5707963276654482e+00> : vector<2xf64>
    %19 = arith.constant dense<6.755399441055744e+15> : vector<2xf64>
    %20 = arith.constant dense<6.366197723675814e-01> : vector<2xf64>
    %21 = arith.extf %arg0 : vector<2xf32> to vector<2xf64>
    %22 = arith.mulf %21, %20 : vector<2xf64>
    %23 = arith.addf %22, %19 : vector<2xf64>
    %24 = arith.subf %23, %19 : vector<2xf64>
    %25 = arith.bitcast %23 : vector<2xf64> to vector<2xi64>
    %26 = arith.mulf %24, %18 : vector<2xf64>
    %27 = arith.addf %26, %21 : vector<2xf64>
    %28 = arith.mulf %24, %17 : vector<2xf64>
    %29 = arith.addf %28, %27 : vector<2xf64>
    %30 = arith.trunci %25 : vector<2xi64> to vector<2xi32>
    %31 = arith.truncf %29 : vector<2xf64> to vector<2xf32>
    %32 = arith.mulf %31, %31 : vector<2xf32>
    %33 = arith.mulf %31, %32 : vector<2xf32>
    %34 = arith.mulf %16, %32 : vector<2xf32>
    %35 = arith.addf %34, %15 : vector<2xf32>
    %36 = arith.mulf %35, %32 : vector<2xf32>
    %37 = arith.addf %36, %14 : vector<2xf32>
    %38 = arith.mulf %33, %37 : vector<2xf32>
    %39 = arith.addf %38, %31 : vector<2xf32>
    %40 = arith.andi %30, %13 : vector<2xi32>
    %41 = arith.cmpi eq, %40, %12 : vector<2xi32>
    %42 = arith.mulf %11, %32 : vector<2xf32>
    %43 = arith.addf %42, %10 : vector<2xf32>
    %44 = arith.mulf %43, %32 : vector<2xf32>
    %45 = arith.addf %44, %9 : vector<2xf32>
    %46 = arith.mulf %45, %32 : vector<2xf32>
    %47 = arith.addf %46, %8 : vector<2xf32>
    %48 = arith.mulf %47, %32 : vector<2xf32>
    %49 = arith.addf %48, %7 : vector<2xf32>
    %50 = arith.select %41, %39, %49 : vector<2xi1>, vector<2xf32>
    %51 = arith.andi %30, %6 : vector<2xi32>
    %52 = arith.shli %51, %5 : vector<2xi32>
    %53 = arith.bitcast %50 : vector<2xf32> to vector<2xi32>
    %54 = arith.xori %53, %52 : vector<2xi32>
    %55 = arith.bitcast %54 : vector<2xi32> to vector<2xf32>
    %56 = arith.cmpf oeq, %arg0, %4 : vector<2xf32>
    %57 = arith.select %56, %arg0, %55 : vector<2xi1>, vector<2xf32>
    %58 = math.absf %arg0 : vector<2xf32>
    %59 = arith.cmpf ogt, %58, %3 : vector<2xf32>
    %60 = vector.reduction <or>, %59 : vector<2xi1> into i1
    %61 = scf.if %60 -> (vector<2xf32>) {
      %62 = scf.for %arg1 = %2 to %1 step %0 iter_args(%arg2 = %arg0) -> (vector<2xf32>) {
        %63 = vector.extract %arg0[%arg1] : f32 from vector<2xf32>
        %64 = arith.extf %63 : f32 to f64
        %65 = math.sin %64 {hloopt.libm} : f64
        %66 = arith.truncf %65 : f64 to f32
        %67 = vector.insert %66, %arg2[%arg1] : f32 into vector<2xf32>
        scf.yield %67 : vector<2xf32>
      }
      %68 = arith.select %59, %62, %57 : vector<2xi1>, vector<2xf32>
      scf.yield %68 : vector<2xf32>
    } else {
      scf.yield %57 : vector<2xf32>
    }
    return %61 : vector<2xf32>
  }
}
