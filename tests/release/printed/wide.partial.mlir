module attributes {hloopt.target = {cores = 4 : i64, cpu = "generic", features = "", triple = "x86_64-unknown-linux-gnu"}} {
  func.func @main(%arg0: memref<48x512xf32>, %arg1: memref<512x1024xf32>, %arg2: memref<48x1024xf32> {bufferize.result}) attributes {hloopt.flops = 50331648 : i64, hloopt.signature = (tensor<48x512xf32>, tensor<512x1024xf32>) -> tensor<48x1024xf32>} {
    func.call @kernel_0(%arg1, %arg2, %arg0) : (memref<512x1024xf32>, memref<48x1024xf32>, memref<48x512xf32>) -> ()
    return
  }
  func.func private @kernel_0(%arg0: memref<512x1024xf32>, %arg1: memref<48x1024xf32>, %arg2: memref<48x512xf32>) attributes {hloopt.bytes = 2392064 : i64, hloopt.flops = 50331648 : i64, hloopt.kernel, no_inline} {
    %0 = arith.constant 15 : index
    %1 = arith.constant 16 : index
    %2 = arith.constant 63 : index
    %3 = arith.constant 48 : index
    %4 = arith.constant 512 : index
    %5 = arith.constant 5 : index
    %6 = arith.constant 4 : index
    %7 = arith.constant 3 : index
    %8 = arith.constant 2 : index
    %9 = arith.constant 1 : index
    %10 = arith.constant 4096 : index
    %11 = arith.constant 8 : index
    %12 = arith.constant 1024 : index
    %13 = arith.constant 64 : index
    %14 = arith.constant 6 : index
    %15 = arith.constant 0 : index
    %16 = arith.constant dense<0.000000e+00> : vector<8xf32>
    omp.parallel {
      omp.wsloop {
        omp.loop_nest (%arg3) : index = (%15) to (%1) step (%9) {
          %17 = memref.alloca() {alignment = 64 : i64} : memref<131072xi8>
          %18 = arith.muli %arg3, %13 : index
          %19 = memref.subview %arg0[0, %18] [512, 64] [1, 1] : memref<512x1024xf32> to memref<512x64xf32, strided<[1024, 1], offset: ?>>
          %20 = memref.view %17[%15][] : memref<131072xi8> to memref<8x512x8xf32>
          %21:6 = memref.extract_strided_metadata %19 : memref<512x64xf32, strided<[1024, 1], offset: ?>> -> memref<f32>, index, index, index, index, index
          %22 = memref.reinterpret_cast %21#0 to offset: [%21#1], sizes: [523328], strides: [1] : memref<f32> to memref<523328xf32, strided<[1], offset: ?>>
          %23 = memref.reinterpret_cast %20 to offset: [0], sizes: [32768], strides: [1] : memref<8x512x8xf32> to memref<32768xf32>
          scf.for %arg4 = %15 to %11 step %9 {
            %24 = arith.muli %arg4, %11 : index
            %25 = arith.muli %arg4, %10 : index
            scf.for %arg5 = %15 to %4 step %9 {
              %26 = arith.muli %arg5, %12 : index
              %27 = arith.addi %26, %24 : index
              %28 = vector.load %22[%27] : memref<523328xf32, strided<[1], offset: ?>>, vector<8xf32>
              %29 = arith.muli %arg5, %11 : index
              %30 = arith.addi %29, %25 : index
              vector.store %28, %23[%30] : memref<32768xf32>, vector<8xf32>
            }
          }
          %31 = memref.subview %arg1[0, %18] [48, 64] [1, 1] : memref<48x1024xf32> to memref<48x64xf32, strided<[1024, 1], offset: ?>>
          %32:6 = memref.extract_strided_metadata %31 : memref<48x64xf32, strided<[1024, 1], offset: ?>> -> memref<f32>, index, index, index, index, index
          %33 = arith.addi %21#1, %13 : index
          %34 = memref.reinterpret_cast %21#0 to offset: [%33], sizes: [512, 64], strides: [1024, 1] : memref<f32> to memref<512x64xf32, strided<[1024, 1], offset: ?>>
          scf.for %arg6 = %15 to %11 step %9 {
            %35 = arith.muli %arg6, %10 : index
            %36 = memref.reinterpret_cast %20 to offset: [%35], sizes: [512, 8], strides: [8, 1] : memref<8x512x8xf32> to memref<512x8xf32, strided<[8, 1], offset: ?>>
            %37 = arith.muli %arg6, %11 : index
            %38 = arith.addi %37, %32#1 : index
            %39 = memref.reinterpret_cast %32#0 to offset: [%38], sizes: [48, 8], strides: [1024, 1] : memref<f32> to memref<48x8xf32, strided<[1024, 1], offset: ?>>
            scf.for %arg7 = %15 to %3 step %14 {
              %40 = arith.addi %arg7, %9 : index
              %41 = arith.addi %arg7, %8 : index
              %42 = arith.addi %arg7, %7 : index
              %43 = arith.addi %arg7, %6 : index
              %44 = arith.addi %arg7, %5 : index
              %45 = arith.muli %arg7, %4 : index
              %46 = arith.shrsi %45, %2 : index
              %47 = arith.xori %45, %46 : index
              %48 = arith.divui %47, %3 : index
              %49 = arith.xori %48, %46 : index
              %50:6 = scf.for %arg8 = %15 to %4 step %8 iter_args(%arg9 = %16, %arg10 = %16, %arg11 = %16, %arg12 = %16, %arg13 = %16, %arg14 = %16) -> (vector<8xf32>, vector<8xf32>, vector<8xf32>, vector<8xf32>, vector<8xf32>, vector<8xf32>) {
                %51 = arith.shrsi %arg8, %7 : index
                %52 = arith.addi %49, %51 : index
                %53 = arith.shrsi %arg8, %9 : index
                %54 = arith.andi %53, %7 : index
                %55 = arith.muli %54, %1 : index
                %56 = arith.addi %55, %0 : index
                memref.prefetch %34[%52, %56], read, locality<2>, data : memref<512x64xf32, strided<[1024, 1], offset: ?>>
                %57 = vector.load %36[%arg8, %15] : memref<512x8xf32, strided<[8, 1], offset: ?>>, vector<8xf32>
                %58 = memref.load %arg2[%arg7, %arg8] : memref<48x512xf32>
                %59 = vector.broadcast %58 : f32 to vector<8xf32>
                %60 = vector.fma %59, %57, %arg9 : vector<8xf32>
                %61 = memref.load %arg2[%40, %arg8] : memref<48x512xf32>
                %62 = vector.broadcast %61 : f32 to vector<8xf32>
                %63 = vector.fma %62, %57, %arg10 : vector<8xf32>
                %64 = memref.load %arg2[%41, %arg8] : memref<48x512xf32>
                %65 = vector.broadcast %64 : f32 to vector<8xf32>
                %66 = vector.fma %65, %57, %arg11 : vector<8xf32>
                %67 = memref.load %arg2[%42, %arg8] : memref<48x512xf32>
                %68 = vector.broadcast %67 : f32 to vector<8xf32>
                %69 = vector.fma %68, %57, %arg12 : vector<8xf32>
                %70 = memref.load %arg2[%43, %arg8] : memref<48x512xf32>
                %71 = vector.broadcast %70 : f32 to vector<8xf32>
                %72 = vector.fma %71, %57, %arg13 : vector<8xf32>
                %73 = memref.load %arg2[%44, %arg8] : memref<48x512xf32>
                %74 = vector.broadcast %73 : f32 to vector<8xf32>
                %75 = vector.fma %74, %57, %arg14 : vector<8xf32>
                %76 = arith.addi %arg8, %9 : index
                %77 = vector.load %36[%76, %15] : memref<512x8xf32, strided<[8, 1], offset: ?>>, vector<8xf32>
                %78 = memref.load %arg2[%arg7, %76] : memref<48x512xf32>
                %79 = vector.broadcast %78 : f32 to vector<8xf32>
                %80 = vector.fma %79, %77, %60 : vector<8xf32>
                %81 = memref.load %arg2[%40, %76] : memref<48x512xf32>
                %82 = vector.broadcast %81 : f32 to vector<8xf32>
                %83 = vector.fma %82, %77, %63 : vector<8xf32>
                %84 = memref.load %arg2[%41, %76] : memref<48x512xf32>
                %85 = vector.broadcast %84 : f32 to vector<8xf32>
                %86 = vector.fma %85, %77, %66 : vector<8xf32>
                %87 = memref.load %arg2[%42, %76] : memref<48x512xf32>
                %88 = vector.broadcast %87 : f32 to vector<8xf32>
                %89 = vector.fma %88, %77, %69 : vector<8xf32>
                %90 = memref.load %arg2[%43, %76] : memref<48x512xf32>
                %91 = vector.broadcast %90 : f32 to vector<8xf32>
                %92 = vector.fma %91, %77, %72 : vector<8xf32>
                %93 = memref.load %arg2[%44, %76] : memref<48x512xf32>
                %94 = vector.broadcast %93 : f32 to vector<8xf32>
                %95 = vector.fma %94, %77, %75 : vector<8xf32>
                scf.yield %80, %83, %86, %89, %92, %95 : vector<8xf32>, vector<8xf32>, vector<8xf32>, vector<8xf32>, vector<8xf32>, vector<8xf32>
              }
              vector.store %50#0, %39[%arg7, %15] : memref<48x8xf32, strided<[1024, 1], offset: ?>>, vector<8xf32>
              vector.store %50#1, %39[%40, %15] : memref<48x8xf32, strided<[1024, 1], offset: ?>>, vector<8xf32>
              vector.store %50#2, %39[%41, %15] : memref<48x8xf32, strided<[1024, 1], offset: ?>>, vector<8xf32>
              vector.store %50#3, %39[%42, %15] : memref<48x8xf32, strided<[1024, 1], offset: ?>>, vector<8xf32>
              vector.store %50#4, %39[%43, %15] : memref<48x8xf32, strided<[1024, 1], offset: ?>>, vector<8xf32>
              vector.store %50#5, %39[%44, %15] : memref<48x8xf32, strided<[1024, 1], offset: ?>>, vector<8xf32>
            }
          }
          omp.yield
        }
      }
      omp.terminator
    }
    return
  }
}
