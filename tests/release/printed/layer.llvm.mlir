module attributes {hloopt.fast_math = "nsz", hloopt.target = {cores = 4 : i64, cpu = "generic", features = "", triple = "x86_64-unknown-linux-gnu"}} {
  llvm.func @main(%arg0: !llvm.ptr, %arg1: !llvm.ptr, %arg2: !llvm.ptr, %arg3: !llvm.ptr {bufferize.result}, %arg4: !llvm.ptr {bufferize.result}) attributes {hloopt.flops = 2304 : i64, hloopt.signature = (tensor<8x16xf32>, tensor<16x8xf32>, tensor<8xf32>) -> (tensor<8x8xf32>, tensor<8xf32>)} {
    llvm.call @kernel_1(%arg0, %arg1, %arg3, %arg2) : (!llvm.ptr, !llvm.ptr, !llvm.ptr, !llvm.ptr) -> ()
    llvm.call @kernel_0(%arg4, %arg3) : (!llvm.ptr, !llvm.ptr) -> ()
    llvm.return
  }
  llvm.func internal @kernel_0(%arg0: !llvm.ptr, %arg1: !llvm.ptr) attributes {hloopt.bytes = 288 : i64, hloopt.flops = 128 : i64, hloopt.kernel, no_inline, sym_visibility = "private"} {
    %0 = llvm.mlir.constant(0.000000e+00 : f32) : f32
    %1 = llvm.mlir.constant(0 : i64) : i64
    %2 = llvm.mlir.constant(8 : i64) : i64
    %3 = llvm.mlir.constant(1 : i64) : i64
    llvm.br ^bb1(%1 : i64)
  ^bb1(%arg2: i64):
    %4 = llvm.mul %arg2, %2 : i64
    %5 = llvm.getelementptr %arg1[%4] : (!llvm.ptr, i64) -> !llvm.ptr, f32
    %6 = llvm.load %5 {alignment = 4 : i64} : !llvm.ptr -> vector<8xf32>
    %7 = llvm.call @exp_8xf32_0(%6) : (vector<8xf32>) -> vector<8xf32>
    %8 = "llvm.intr.vector.reduce.fadd"(%0, %7) <{fastmathFlags = #llvm.fastmath<reassoc>}> : (f32, vector<8xf32>) -> f32
    %9 = llvm.getelementptr %arg0[%arg2] : (!llvm.ptr, i64) -> !llvm.ptr, f32
    llvm.store %8, %9 {alignment = 4 : i64} : f32, !llvm.ptr
    %10 = llvm.add %arg2, %3 : i64
    %11 = llvm.icmp "slt" %10, %2 : i64
    llvm.cond_br %11, ^bb1(%10 : i64), ^bb2
  ^bb2:
    llvm.return
  }
  llvm.func internal @kernel_1(%arg0: !llvm.ptr, %arg1: !llvm.ptr, %arg2: !llvm.ptr, %arg3: !llvm.ptr) attributes {hloopt.bytes = 1312 : i64, hloopt.flops = 2048 : i64, hloopt.kernel, no_inline, sym_visibility = "private"} {
    %0 = llvm.mlir.constant(dense<0.000000e+00> : vector<8xf32>) : vector<8xf32>
    %1 = llvm.mlir.constant(0 : i64) : i64
    %2 = llvm.mlir.poison : vector<1xf32>
    %3 = llvm.mlir.constant(2 : i64) : i64
    %4 = llvm.mlir.constant(16 : i64) : i64
    %5 = llvm.mlir.constant(4 : i64) : i64
    %6 = llvm.mlir.constant(8 : i64) : i64
    llvm.br ^bb1(%1 : i64)
  ^bb1(%arg4: i64):
    llvm.br ^bb2(%1, %0, %0, %0, %0 : i64, vector<8xf32>, vector<8xf32>, vector<8xf32>, vector<8xf32>)
  ^bb2(%arg5: i64, %arg6: vector<8xf32>, %arg7: vector<8xf32>, %arg8: vector<8xf32>, %arg9: vector<8xf32>):
    %7 = llvm.getelementptr %arg1[%arg5] : (!llvm.ptr, i64) -> !llvm.ptr, !llvm.array<8 x f32>
    %8 = llvm.load %7 {alignment = 4 : i64} : !llvm.ptr -> vector<8xf32>
    %9 = llvm.getelementptr %arg0[%arg4] : (!llvm.ptr, i64) -> !llvm.ptr, !llvm.array<16 x f32>
    %10 = llvm.getelementptr %9[%arg5] : (!llvm.ptr, i64) -> !llvm.ptr, f32
    %11 = llvm.load %10 {alignment = 4 : i64} : !llvm.ptr -> f32
    %12 = llvm.insertelement %11, %2[%1 : i64] : vector<1xf32>
    %13 = llvm.shufflevector %12, %12 [0, 0, 0, 0, 0, 0, 0, 0] : vector<1xf32>
    %14 = llvm.intr.fmuladd(%13, %8, %arg6) : (vector<8xf32>, vector<8xf32>, vector<8xf32>) -> vector<8xf32>
    %15 = llvm.getelementptr %10[16] : (!llvm.ptr) -> !llvm.ptr, f32
    %16 = llvm.load %15 {alignment = 4 : i64} : !llvm.ptr -> f32
    %17 = llvm.insertelement %16, %2[%1 : i64] : vector<1xf32>
    %18 = llvm.shufflevector %17, %17 [0, 0, 0, 0, 0, 0, 0, 0] : vector<1xf32>
    %19 = llvm.intr.fmuladd(%18, %8, %arg7) : (vector<8xf32>, vector<8xf32>, vector<8xf32>) -> vector<8xf32>
    %20 = llvm.getelementptr %10[32] : (!llvm.ptr) -> !llvm.ptr, f32
    %21 = llvm.load %20 {alignment = 4 : i64} : !llvm.ptr -> f32
    %22 = llvm.insertelement %21, %2[%1 : i64] : vector<1xf32>
    %23 = llvm.shufflevector %22, %22 [0, 0, 0, 0, 0, 0, 0, 0] : vector<1xf32>
    %24 = llvm.intr.fmuladd(%23, %8, %arg8) : (vector<8xf32>, vector<8xf32>, vector<8xf32>) -> vector<8xf32>
    %25 = llvm.getelementptr %10[48] : (!llvm.ptr) -> !llvm.ptr, f32
    %26 = llvm.load %25 {alignment = 4 : i64} : !llvm.ptr -> f32
    %27 = llvm.insertelement %26, %2[%1 : i64] : vector<1xf32>
    %28 = llvm.shufflevector %27, %27 [0, 0, 0, 0, 0, 0, 0, 0] : vector<1xf32>
    %29 = llvm.intr.fmuladd(%28, %8, %arg9) : (vector<8xf32>, vector<8xf32>, vector<8xf32>) -> vector<8xf32>
    %30 = llvm.getelementptr %7[8] : (!llvm.ptr) -> !llvm.ptr, f32
    %31 = llvm.load %30 {alignment = 4 : i64} : !llvm.ptr -> vector<8xf32>
    %32 = llvm.getelementptr %10[1] : (!llvm.ptr) -> !llvm.ptr, f32
    %33 = llvm.load %32 {alignment = 4 : i64} : !llvm.ptr -> f32
    %34 = llvm.insertelement %33, %2[%1 : i64] : vector<1xf32>
    %35 = llvm.shufflevector %34, %34 [0, 0, 0, 0, 0, 0, 0, 0] : vector<1xf32>
    %36 = llvm.intr.fmuladd(%35, %31, %14) : (vector<8xf32>, vector<8xf32>, vector<8xf32>) -> vector<8xf32>
    %37 = llvm.getelementptr %10[17] : (!llvm.ptr) -> !llvm.ptr, f32
    %38 = llvm.load %37 {alignment = 4 : i64} : !llvm.ptr -> f32
    %39 = llvm.insertelement %38, %2[%1 : i64] : vector<1xf32>
    %40 = llvm.shufflevector %39, %39 [0, 0, 0, 0, 0, 0, 0, 0] : vector<1xf32>
    %41 = llvm.intr.fmuladd(%40, %31, %19) : (vector<8xf32>, vector<8xf32>, vector<8xf32>) -> vector<8xf32>
    %42 = llvm.getelementptr %10[33] : (!llvm.ptr) -> !llvm.ptr, f32
    %43 = llvm.load %42 {alignment = 4 : i64} : !llvm.ptr -> f32
    %44 = llvm.insertelement %43, %2[%1 : i64] : vector<1xf32>
    %45 = llvm.shufflevector %44, %44 [0, 0, 0, 0, 0, 0, 0, 0] : vector<1xf32>
    %46 = llvm.intr.fmuladd(%45, %31, %24) : (vector<8xf32>, vector<8xf32>, vector<8xf32>) -> vector<8xf32>
    %47 = llvm.getelementptr %10[49] : (!llvm.ptr) -> !llvm.ptr, f32
    %48 = llvm.load %47 {alignment = 4 : i64} : !llvm.ptr -> f32
    %49 = llvm.insertelement %48, %2[%1 : i64] : vector<1xf32>
    %50 = llvm.shufflevector %49, %49 [0, 0, 0, 0, 0, 0, 0, 0] : vector<1xf32>
    %51 = llvm.intr.fmuladd(%50, %31, %29) : (vector<8xf32>, vector<8xf32>, vector<8xf32>) -> vector<8xf32>
    %52 = llvm.add %arg5, %3 : i64
    %53 = llvm.icmp "slt" %52, %4 : i64
    llvm.cond_br %53, ^bb2(%52, %36, %41, %46, %51 : i64, vector<8xf32>, vector<8xf32>, vector<8xf32>, vector<8xf32>), ^bb3(%36, %41, %46, %51 : vector<8xf32>, vector<8xf32>, vector<8xf32>, vector<8xf32>)
  ^bb3(%arg10: vector<8xf32>, %arg11: vector<8xf32>, %arg12: vector<8xf32>, %arg13: vector<8xf32>):
    %54 = llvm.load %arg3 {alignment = 4 : i64} : !llvm.ptr -> vector<8xf32>
    %55 = llvm.fadd %arg10, %54 : vector<8xf32>
    %56 = llvm.fcmp "ugt" %55, %0 : vector<8xf32>
    %57 = llvm.select %56, %55, %0 : vector<8xi1>, vector<8xf32>
    %58 = llvm.getelementptr %arg2[%arg4] : (!llvm.ptr, i64) -> !llvm.ptr, !llvm.array<8 x f32>
    llvm.store %57, %58 {alignment = 4 : i64} : vector<8xf32>, !llvm.ptr
    %59 = llvm.fadd %arg11, %54 : vector<8xf32>
    %60 = llvm.fcmp "ugt" %59, %0 : vector<8xf32>
    %61 = llvm.select %60, %59, %0 : vector<8xi1>, vector<8xf32>
    %62 = llvm.getelementptr %58[8] : (!llvm.ptr) -> !llvm.ptr, f32
    llvm.store %61, %62 {alignment = 4 : i64} : vector<8xf32>, !llvm.ptr
    %63 = llvm.fadd %arg12, %54 : vector<8xf32>
    %64 = llvm.fcmp "ugt" %63, %0 : vector<8xf32>
    %65 = llvm.select %64, %63, %0 : vector<8xi1>, vector<8xf32>
    %66 = llvm.getelementptr %58[16] : (!llvm.ptr) -> !llvm.ptr, f32
    llvm.store %65, %66 {alignment = 4 : i64} : vector<8xf32>, !llvm.ptr
    %67 = llvm.fadd %arg13, %54 : vector<8xf32>
    %68 = llvm.fcmp "ugt" %67, %0 : vector<8xf32>
    %69 = llvm.select %68, %67, %0 : vector<8xi1>, vector<8xf32>
    %70 = llvm.getelementptr %58[24] : (!llvm.ptr) -> !llvm.ptr, f32
    llvm.store %69, %70 {alignment = 4 : i64} : vector<8xf32>, !llvm.ptr
    %71 = llvm.add %arg4, %5 : i64
    %72 = llvm.icmp "slt" %71, %6 : i64
    llvm.cond_br %72, ^bb1(%71 : i64), ^bb4
  ^bb4:
    llvm.return
  }
  llvm.func internal @exp_8xf32_0(%arg0: vector<8xf32>) -> vector<8xf32> attributes {always_inline, sym_visibility = "private"} {
    %0 = llvm.mlir.constant(dense<23> : vector<8xi32>) : vector<8xi32>
    %1 = llvm.mlir.constant(dense<2139095040> : vector<8xi32>) : vector<8xi32>
    %2 = llvm.mlir.constant(dense<22> : vector<8xi32>) : vector<8xi32>
    %3 = llvm.mlir.constant(dense<1.000000e+00> : vector<8xf32>) : vector<8xf32>
    %4 = llvm.mlir.constant(dense<4.9999997e-01> : vector<8xf32>) : vector<8xf32>
    %5 = llvm.mlir.constant(dense<1.6666539e-01> : vector<8xf32>) : vector<8xf32>
    %6 = llvm.mlir.constant(dense<4.166722e-02> : vector<8xf32>) : vector<8xf32>
    %7 = llvm.mlir.constant(dense<8.367173e-03> : vector<8xf32>) : vector<8xf32>
    %8 = llvm.mlir.constant(dense<1.3882397e-03> : vector<8xf32>) : vector<8xf32>
    %9 = llvm.mlir.constant(dense<-3.1946183e-05> : vector<8xf32>) : vector<8xf32>
    %10 = llvm.mlir.constant(dense<-6.9311523e-01> : vector<8xf32>) : vector<8xf32>
    %11 = llvm.mlir.constant(dense<1.2583166e+07> : vector<8xf32>) : vector<8xf32>
    %12 = llvm.mlir.constant(dense<1.442695e+00> : vector<8xf32>) : vector<8xf32>
    %13 = llvm.mlir.constant(dense<8.900010e+01> : vector<8xf32>) : vector<8xf32>
    %14 = llvm.mlir.constant(dense<-1.120001e+02> : vector<8xf32>) : vector<8xf32>
    %15 = llvm.fcmp "olt" %arg0, %14 : vector<8xf32>
    %16 = llvm.select %15, %14, %arg0 : vector<8xi1>, vector<8xf32>
    %17 = llvm.fcmp "ogt" %16, %13 : vector<8xf32>
    %18 = llvm.select %17, %13, %16 : vector<8xi1>, vector<8xf32>
    %19 = llvm.fmul %18, %12 : vector<8xf32>
    %20 = llvm.fadd %19, %11 : vector<8xf32>
    %21 = llvm.fsub %20, %11 : vector<8xf32>
    %22 = llvm.bitcast %20 : vector<8xf32> to vector<8xi32>
    %23 = llvm.fmul %21, %10 : vector<8xf32>
    %24 = llvm.fadd %23, %18 : vector<8xf32>
    %25 = llvm.fmul %21, %9 : vector<8xf32>
    %26 = llvm.fadd %25, %24 : vector<8xf32>
    %27 = llvm.fmul %8, %26 : vector<8xf32>
    %28 = llvm.fadd %27, %7 : vector<8xf32>
    %29 = llvm.fmul %28, %26 : vector<8xf32>
    %30 = llvm.fadd %29, %6 : vector<8xf32>
    %31 = llvm.fmul %30, %26 : vector<8xf32>
    %32 = llvm.fadd %31, %5 : vector<8xf32>
    %33 = llvm.fmul %32, %26 : vector<8xf32>
    %34 = llvm.fadd %33, %4 : vector<8xf32>
    %35 = llvm.fmul %34, %26 : vector<8xf32>
    %36 = llvm.fadd %35, %3 : vector<8xf32>
    %37 = llvm.fmul %36, %26 : vector<8xf32>
    %38 = llvm.fadd %37, %3 : vector<8xf32>
    %39 = llvm.shl %22, %2 : vector<8xi32>
    %40 = llvm.and %39, %1 : vector<8xi32>
    %41 = llvm.bitcast %40 : vector<8xi32> to vector<8xf32>
    %42 = llvm.fmul %38, %41 : vector<8xf32>
    %43 = llvm.shl %22, %0 : vector<8xi32>
    %44 = llvm.sub %43, %40 : vector<8xi32>
    %45 = llvm.bitcast %44 : vector<8xi32> to vector<8xf32>
    %46 = llvm.fmul %42, %45 : vector<8xf32>
    llvm.return %46 : vector<8xf32>
  }
}
