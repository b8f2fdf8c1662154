module attributes {hloopt.target = {cores = 4 : i64, cpu = "generic", features = "", triple = "x86_64-unknown-linux-gnu"}} {
  func.func @main(%arg0: memref<8x16xf32>, %arg1: memref<16x8xf32>, %arg2: memref<8xf32>, %arg3: memref<8x8xf32> {bufferize.result}, %arg4: memref<8xf32> {bufferize.result}) attributes {hloopt.flops = 2304 : i64, hloopt.signature = (tensor<8x16xf32>, tensor<16x8xf32>, tensor<8xf32>) -> (tensor<8x8xf32>, tensor<8xf32>)} {
    %0 = arith.constant 256 : index
    %1 = arith.constant 17 : index
    %2 = arith.constant 8 : index
    %3 = arith.constant 0 : index
    %4 = arith.constant 16 : index
    %5 = arith.constant 1 : index
    %6 = arith.constant 0.000000e+00 : f32
    %7 = arith.constant -0.000000e+00 : f32
    %8 = arith.constant 0.000000e+00 : f32
    %9 = memref.alloc() {alignment = 64 : i64} : memref<8x8xf32>
    "gpu.launch"(%5, %5, %5, %0, %5, %5) <{operandSegmentSizes = array<i32: 0, 1, 1, 1, 1, 1, 1, 0, 0, 0, 0>}> ({
    ^bb0(%arg5: index, %arg6: index, %arg7: index, %arg8: index, %arg9: index, %arg10: index, %arg11: index, %arg12: index, %arg13: index, %arg14: index, %arg15: index, %arg16: index):
      %10 = memref.alloc() : memref<272xf32, #gpu.address_space<workgroup>>
      %11 = memref.alloc() : memref<272xf32, #gpu.address_space<workgroup>>
      %12 = arith.divui %arg5, %5 : index
      %13 = arith.remui %12, %5 : index
      %14 = arith.remui %arg5, %5 : index
      %15 = arith.divui %arg5, %5 : index
      %16 = arith.divui %arg8, %4 : index
      %17 = arith.remui %arg8, %4 : index
      %18 = arith.addi %16, %3 : index
      %19 = arith.muli %13, %4 : index
      %20 = arith.addi %19, %18 : index
      %21 = arith.cmpi ult, %20, %2 : index
      %22 = arith.addi %17, %3 : index
      %23 = arith.muli %14, %4 : index
      %24 = arith.addi %23, %22 : index
      %25 = arith.cmpi ult, %24, %2 : index
      %26 = arith.andi %21, %25 : i1
      %27 = scf.if %26 -> (f32) {
        scf.yield %8 : f32
      } else {
        scf.yield %7 : f32
      }
      %28 = arith.remui %arg8, %4 : index
      %29 = arith.divui %arg8, %4 : index
      %30 = arith.muli %3, %4 : index
      %31 = arith.addi %30, %28 : index
      %32 = arith.addi %31, %3 : index
      %33 = arith.addi %29, %3 : index
      %34 = arith.muli %13, %4 : index
      %35 = arith.addi %34, %33 : index
      %36 = arith.cmpi ult, %35, %2 : index
      %37 = scf.if %36 -> (f32) {
        %38 = memref.load %arg0[%35, %32] : memref<8x16xf32>
        scf.yield %38 : f32
      } else {
        scf.yield %7 : f32
      }
      %39 = arith.muli %28, %1 : index
      %40 = arith.addi %39, %33 : index
      memref.store %37, %10[%40] : memref<272xf32, #gpu.address_space<workgroup>>
      %41 = arith.remui %arg8, %4 : index
      %42 = arith.divui %arg8, %4 : index
      %43 = arith.muli %3, %4 : index
      %44 = arith.addi %43, %42 : index
      %45 = arith.addi %44, %3 : index
      %46 = arith.addi %41, %3 : index
      %47 = arith.muli %14, %4 : index
      %48 = arith.addi %47, %46 : index
      %49 = arith.cmpi ult, %48, %2 : index
      %50 = scf.if %49 -> (f32) {
        %51 = memref.load %arg1[%45, %48] : memref<16x8xf32>
        scf.yield %51 : f32
      } else {
        scf.yield %6 : f32
      }
      %52 = arith.muli %42, %1 : index
      %53 = arith.addi %52, %46 : index
      memref.store %50, %11[%53] : memref<272xf32, #gpu.address_space<workgroup>>
      "gpu.barrier"() : () -> ()
      %54 = scf.for %arg17 = %3 to %4 step %5 iter_args(%arg18 = %27) -> (f32) {
        %55 = arith.muli %arg17, %1 : index
        %56 = arith.addi %55, %16 : index
        %57 = arith.addi %56, %3 : index
        %58 = memref.load %10[%57] : memref<272xf32, #gpu.address_space<workgroup>>
        %59 = arith.muli %arg17, %1 : index
        %60 = arith.addi %59, %17 : index
        %61 = arith.addi %60, %3 : index
        %62 = memref.load %11[%61] : memref<272xf32, #gpu.address_space<workgroup>>
        %63 = math.fma %58, %62, %arg18 : f32
        scf.yield %63 : f32
      }
      "gpu.barrier"() : () -> ()
      scf.if %26 {
        %64 = memref.load %arg2[%24] : memref<8xf32>
        %65 = arith.addf %54, %64 : f32
        %66 = arith.maximumf %65, %8 : f32
        memref.store %66, %arg3[%20, %24] : memref<8x8xf32>
      } else {
      }
      "gpu.terminator"() : () -> ()
    }) : (index, index, index, index, index, index) -> ()
    "gpu.launch"(%5, %5, %5, %2, %5, %5) <{operandSegmentSizes = array<i32: 0, 1, 1, 1, 1, 1, 1, 0, 0, 0, 0>}> ({
    ^bb0(%arg19: index, %arg20: index, %arg21: index, %arg22: index, %arg23: index, %arg24: index, %arg25: index, %arg26: index, %arg27: index, %arg28: index, %arg29: index, %arg30: index):
      %67 = arith.muli %arg19, %2 : index
      %68 = arith.addi %67, %arg22 : index
      %69 = scf.for %arg31 = %3 to %2 step %5 iter_args(%arg32 = %8) -> (f32) {
        %70 = arith.addi %arg31, %3 : index
        %71 = memref.load %arg3[%68, %70] : memref<8x8xf32>
        %72 = math.exp %71 : f32
        %73 = arith.addf %arg32, %72 : f32
        scf.yield %73 : f32
      }
      memref.store %69, %arg4[%68] : memref<8xf32>
      "gpu.terminator"() : () -> ()
    }) : (index, index, index, index, index, index) -> ()
    memref.dealloc %9 : memref<8x8xf32>
    return
  }
}
