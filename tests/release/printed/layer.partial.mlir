module attributes {hloopt.fast_math = "nsz", hloopt.target = {cores = 4 : i64, cpu = "generic", features = "", triple = "x86_64-unknown-linux-gnu"}} {
  func.func @main(%arg0: memref<8x16xf32>, %arg1: memref<16x8xf32>, %arg2: memref<8xf32>, %arg3: memref<8x8xf32> {bufferize.result}, %arg4: memref<8xf32> {bufferize.result}) attributes {hloopt.flops = 2304 : i64, hloopt.signature = (tensor<8x16xf32>, tensor<16x8xf32>, tensor<8xf32>) -> (tensor<8x8xf32>, tensor<8xf32>)} {
    %0 = memref.reinterpret_cast %arg0 to offset: [0], sizes: [1, 8, 16], strides: [1, 16, 1] : memref<8x16xf32> to memref<1x8x16xf32, strided<[1, 16, 1]>>
    %1 = memref.reinterpret_cast %arg1 to offset: [0], sizes: [1, 16, 8], strides: [1, 8, 1] : memref<16x8xf32> to memref<1x16x8xf32, strided<[1, 8, 1]>>
    func.call @kernel_1(%0, %1, %arg3, %arg2) : (memref<1x8x16xf32, strided<[1, 16, 1]>>, memref<1x16x8xf32, strided<[1, 8, 1]>>, memref<8x8xf32>, memref<8xf32>) -> ()
    func.call @kernel_0(%arg4, %arg3) : (memref<8xf32>, memref<8x8xf32>) -> ()
    return
  }
  func.func private @kernel_0(%arg0: memref<8xf32>, %arg1: memref<8x8xf32>) attributes {hloopt.bytes = 288 : i64, hloopt.flops = 128 : i64, hloopt.kernel, no_inline} {
    %0 = arith.constant 8 : index
    %1 = arith.constant 1 : index
    %2 = arith.constant 0 : index
    %3 = arith.constant 0.000000e+00 : f32
    %4 = memref.reinterpret_cast %arg1 to offset: [0], sizes: [64], strides: [1] : memref<8x8xf32> to memref<64xf32>
    scf.for %arg2 = %2 to %0 step %1 {
      %5 = arith.muli %arg2, %0 : index
      %6 = vector.load %4[%5] : memref<64xf32>, vector<8xf32>
      %7 = func.call @exp_8xf32_0(%6) : (vector<8xf32>) -> vector<8xf32>
      %8 = vector.reduction <add>, %7, %3 fastmath<reassoc> : vector<8xf32> into f32
      memref.store %8, %arg0[%arg2] : memref<8xf32>
    }
    return
  }
  func.func private @kernel_1(%arg0: memref<1x8x16xf32, strided<[1, 16, 1]>>, %arg1: memref<1x16x8xf32, strided<[1, 8, 1]>>, %arg2: memref<8x8xf32>, %arg3: memref<8xf32>) attributes {hloopt.bytes = 1312 : i64, hloopt.flops = 2048 : i64, hloopt.kernel, no_inline} {
    %0 = arith.constant 3 : index
    %1 = arith.constant 2 : index
    %2 = arith.constant 1 : index
    %3 = arith.constant 4 : index
    %4 = arith.constant 8 : index
    %5 = arith.constant 16 : index
    %6 = arith.constant 0 : index
    %7 = arith.constant dense<0.000000e+00> : vector<8xf32>
    scf.for %arg4 = %6 to %4 step %3 {
      %8 = arith.addi %arg4, %2 : index
      %9 = arith.addi %arg4, %1 : index
      %10 = arith.addi %arg4, %0 : index
      %11:4 = scf.for %arg5 = %6 to %5 step %1 iter_args(%arg6 = %7, %arg7 = %7, %arg8 = %7, %arg9 = %7) -> (vector<8xf32>, vector<8xf32>, vector<8xf32>, vector<8xf32>) {
        %12 = vector.load %arg1[%6, %arg5, %6] : memref<1x16x8xf32, strided<[1, 8, 1]>>, vector<8xf32>
        %13 = memref.load %arg0[%6, %arg4, %arg5] : memref<1x8x16xf32, strided<[1, 16, 1]>>
        %14 = vector.broadcast %13 : f32 to vector<8xf32>
        %15 = vector.fma %14, %12, %arg6 : vector<8xf32>
        %16 = memref.load %arg0[%6, %8, %arg5] : memref<1x8x16xf32, strided<[1, 16, 1]>>
        %17 = vector.broadcast %16 : f32 to vector<8xf32>
        %18 = vector.fma %17, %12, %arg7 : vector<8xf32>
        %19 = memref.load %arg0[%6, %9, %arg5] : memref<1x8x16xf32, strided<[1, 16, 1]>>
        %20 = vector.broadcast %19 : f32 to vector<8xf32>
        %21 = vector.fma %20, %12, %arg8 : vector<8xf32>
        %22 = memref.load %arg0[%6, %10, %arg5] : memref<1x8x16xf32, strided<[1, 16, 1]>>
        %23 = vector.broadcast %22 : f32 to vector<8xf32>
        %24 = vector.fma %23, %12, %arg9 : vector<8xf32>
        %25 = arith.addi %arg5, %2 : index
        %26 = vector.load %arg1[%6, %25, %6] : memref<1x16x8xf32, strided<[1, 8, 1]>>, vector<8xf32>
        %27 = memref.load %arg0[%6, %arg4, %25] : memref<1x8x16xf32, strided<[1, 16, 1]>>
        %28 = vector.broadcast %27 : f32 to vector<8xf32>
        %29 = vector.fma %28, %26, %15 : vector<8xf32>
        %30 = memref.load %arg0[%6, %8, %25] : memref<1x8x16xf32, strided<[1, 16, 1]>>
        %31 = vector.broadcast %30 : f32 to vector<8xf32>
        %32 = vector.fma %31, %26, %18 : vector<8xf32>
        %33 = memref.load %arg0[%6, %9, %25] : memref<1x8x16xf32, strided<[1, 16, 1]>>
        %34 = vector.broadcast %33 : f32 to vector<8xf32>
        %35 = vector.fma %34, %26, %21 : vector<8xf32>
        %36 = memref.load %arg0[%6, %10, %25] : memref<1x8x16xf32, strided<[1, 16, 1]>>
        %37 = vector.broadcast %36 : f32 to vector<8xf32>
        %38 = vector.fma %37, %26, %24 : vector<8xf32>
        scf.yield %29, %32, %35, %38 : vector<8xf32>, vector<8xf32>, vector<8xf32>, vector<8xf32>
      }
      %39 = vector.load %arg3[%6] : memref<8xf32>, vector<8xf32>
      %40 = arith.addf %11#0, %39 : vector<8xf32>
      %41 = arith.cmpf ugt, %40, %7 : vector<8xf32>
      %42 = arith.select %41, %40, %7 : vector<8xi1>, vector<8xf32>
      vector.store %42, %arg2[%arg4, %6] : memref<8x8xf32>, vector<8xf32>
      %43 = arith.addf %11#1, %39 : vector<8xf32>
      %44 = arith.cmpf ugt, %43, %7 : vector<8xf32>
      %45 = arith.select %44, %43, %7 : vector<8xi1>, vector<8xf32>
      vector.store %45, %arg2[%8, %6] : memref<8x8xf32>, vector<8xf32>
      %46 = arith.addf %11#2, %39 : vector<8xf32>
      %47 = arith.cmpf ugt, %46, %7 : vector<8xf32>
      %48 = arith.select %47, %46, %7 : vector<8xi1>, vector<8xf32>
      vector.store %48, %arg2[%9, %6] : memref<8x8xf32>, vector<8xf32>
      %49 = arith.addf %11#3, %39 : vector<8xf32>
      %50 = arith.cmpf ugt, %49, %7 : vector<8xf32>
      %51 = arith.select %50, %49, %7 : vector<8xi1>, vector<8xf32>
      vector.store %51, %arg2[%10, %6] : memref<8x8xf32>, vector<8xf32>
    }
    return
  }
  func.func private @exp_8xf32_0(%arg0: vector<8xf32>) -> vector<8xf32> attributes {hloopt.inline} {
    %0 = arith.constant dense<23> : vector<8xi32>
    %1 = arith.constant dense<2139095040> : vector<8xi32>
    %2 = arith.constant dense<22> : vector<8xi32>
    %3 = arith.constant dense<1.000000e+00> : vector<8xf32>
    %4 = arith.constant dense<4.9999997e-01> : vector<8xf32>
    %5 = arith.constant dense<1.6666539e-01> : vector<8xf32>
    %6 = arith.constant dense<4.166722e-02> : vector<8xf32>
    %7 = arith.constant dense<8.367173e-03> : vector<8xf32>
    %8 = arith.constant dense<1.3882397e-03> : vector<8xf32>
    %9 = arith.constant dense<-3.1946183e-05> : vector<8xf32>
    %10 = arith.constant dense<-6.9311523e-01> : vector<8xf32>
    %11 = arith.constant dense<1.2583166e+07> : vector<8xf32>
    %12 = arith.constant dense<1.442695e+00> : vector<8xf32>
    %13 = arith.constant dense<8.900010e+01> : vector<8xf32>
    %14 = arith.constant dense<-1.120001e+02> : vector<8xf32>
    %15 = arith.cmpf olt, %arg0, %14 : vector<8xf32>
    %16 = arith.select %15, %14, %arg0 : vector<8xi1>, vector<8xf32>
    %17 = arith.cmpf ogt, %16, %13 : vector<8xf32>
    %18 = arith.select %17, %13, %16 : vector<8xi1>, vector<8xf32>
    %19 = arith.mulf %18, %12 : vector<8xf32>
    %20 = arith.addf %19, %11 : vector<8xf32>
    %21 = arith.subf %20, %11 : vector<8xf32>
    %22 = arith.bitcast %20 : vector<8xf32> to vector<8xi32>
    %23 = arith.mulf %21, %10 : vector<8xf32>
    %24 = arith.addf %23, %18 : vector<8xf32>
    %25 = arith.mulf %21, %9 : vector<8xf32>
    %26 = arith.addf %25, %24 : vector<8xf32>
    %27 = arith.mulf %8, %26 : vector<8xf32>
    %28 = arith.addf %27, %7 : vector<8xf32>
    %29 = arith.mulf %28, %26 : vector<8xf32>
    %30 = arith.addf %29, %6 : vector<8xf32>
    %31 = arith.mulf %30, %26 : vector<8xf32>
    %32 = arith.addf %31, %5 : vector<8xf32>
    %33 = arith.mulf %32, %26 : vector<8xf32>
    %34 = arith.addf %33, %4 : vector<8xf32>
    %35 = arith.mulf %34, %26 : vector<8xf32>
    %36 = arith.addf %35, %3 : vector<8xf32>
    %37 = arith.mulf %36, %26 : vector<8xf32>
    %38 = arith.addf %37, %3 : vector<8xf32>
    %39 = arith.shli %22, %2 : vector<8xi32>
    %40 = arith.andi %39, %1 : vector<8xi32>
    %41 = arith.bitcast %40 : vector<8xi32> to vector<8xf32>
    %42 = arith.mulf %38, %41 : vector<8xf32>
    %43 = arith.shli %22, %0 : vector<8xi32>
    %44 = arith.subi %43, %40 : vector<8xi32>
    %45 = arith.bitcast %44 : vector<8xi32> to vector<8xf32>
    %46 = arith.mulf %42, %45 : vector<8xf32>
    return %46 : vector<8xf32>
  }
}
