module attributes {hloopt.target = {cores = 4 : i64, cpu = "generic", features = "", triple = "x86_64-unknown-linux-gnu"}} {
  llvm.func @aligned_alloc(%arg0: !llvm.ptr, %arg1: !llvm.ptr, %arg2: !llvm.ptr) attributes {hloopt.flops = 256 : i64, hloopt.signature = (memref<2x4x4xf32>, memref<2x4x4xf32>, memref<4x4xf32>) -> ()} {
    llvm.call @kernel_0(%arg0, %arg1, %arg2) : (!llvm.ptr, !llvm.ptr, !llvm.ptr) -> ()
    llvm.return
  }
  llvm.func @main(%arg0: !llvm.ptr, %arg1: !llvm.ptr, %arg2: !llvm.ptr, %arg3: !llvm.ptr {hloopt.workspace = 64 : i64}) -> !llvm.ptr attributes {hloopt.flops = 272 : i64, hloopt.signature = (memref<2x4x4xf32>, memref<2x4x4xf32>, memref<4x4xf32>) -> memref<4x4xf32>} {
    %0 = llvm.mlir.constant(128 : i64) : i64
    %1 = llvm.mlir.constant(-64 : i64) : i64
    %2 = llvm.mlir.constant(64 : i64) : i64
    %3 = llvm.and %0, %1 : i64
    %4 = llvm.call @aligned_alloc_0(%2, %3) : (i64, i64) -> !llvm.ptr
    %5 = llvm.mlir.zero : !llvm.ptr
    %6 = llvm.icmp "ne" %4, %5 : !llvm.ptr
    %7 = llvm.mlir.addressof @text_1 : !llvm.ptr
    llvm.call @require_0(%6, %7) : (i1, !llvm.ptr) -> ()
    llvm.call @kernel_3(%arg3, %arg3) : (!llvm.ptr, !llvm.ptr) -> ()
    llvm.call @aligned_alloc(%arg0, %arg1, %arg3) : (!llvm.ptr, !llvm.ptr, !llvm.ptr) -> ()
    llvm.call @kernel_2(%arg3, %arg2, %arg3) : (!llvm.ptr, !llvm.ptr, !llvm.ptr) -> ()
    llvm.call @kernel_1(%arg3, %4) : (!llvm.ptr, !llvm.ptr) -> ()
    llvm.return %4 : !llvm.ptr
  }
  llvm.func internal @kernel_0(%arg0: !llvm.ptr, %arg1: !llvm.ptr, %arg2: !llvm.ptr) attributes {hloopt.bytes = 320 : i64, hloopt.flops = 256 : i64, hloopt.kernel, no_inline, sym_visibility = "private"} {
    %0 = llvm.mlir.constant(0 : i64) : i64
    %1 = llvm.mlir.poison : vector<1xf32>
    %2 = llvm.mlir.constant(2 : i64) : i64
    %3 = llvm.mlir.constant(4 : i64) : i64
    %4 = llvm.mlir.constant(1 : i64) : i64
    %5 = llvm.load %arg2 {alignment = 4 : i64} : !llvm.ptr -> vector<4xf32>
    %6 = llvm.getelementptr %arg2[4] : (!llvm.ptr) -> !llvm.ptr, f32
    %7 = llvm.load %6 {alignment = 4 : i64} : !llvm.ptr -> vector<4xf32>
    %8 = llvm.getelementptr %arg2[8] : (!llvm.ptr) -> !llvm.ptr, f32
    %9 = llvm.load %8 {alignment = 4 : i64} : !llvm.ptr -> vector<4xf32>
    %10 = llvm.getelementptr %arg2[12] : (!llvm.ptr) -> !llvm.ptr, f32
    %11 = llvm.load %10 {alignment = 4 : i64} : !llvm.ptr -> vector<4xf32>
    llvm.br ^bb1(%0, %5, %7, %9, %11 : i64, vector<4xf32>, vector<4xf32>, vector<4xf32>, vector<4xf32>)
  ^bb1(%arg3: i64, %arg4: vector<4xf32>, %arg5: vector<4xf32>, %arg6: vector<4xf32>, %arg7: vector<4xf32>):
    llvm.br ^bb2(%0, %arg4, %arg5, %arg6, %arg7 : i64, vector<4xf32>, vector<4xf32>, vector<4xf32>, vector<4xf32>)
  ^bb2(%arg8: i64, %arg9: vector<4xf32>, %arg10: vector<4xf32>, %arg11: vector<4xf32>, %arg12: vector<4xf32>):
    %12 = llvm.getelementptr %arg1[%arg3] : (!llvm.ptr, i64) -> !llvm.ptr, !llvm.array<16 x f32>
    %13 = llvm.getelementptr %12[%arg8] : (!llvm.ptr, i64) -> !llvm.ptr, !llvm.array<4 x f32>
    %14 = llvm.load %13 {alignment = 4 : i64} : !llvm.ptr -> vector<4xf32>
    %15 = llvm.getelementptr %arg0[%arg3] : (!llvm.ptr, i64) -> !llvm.ptr, !llvm.array<16 x f32>
    %16 = llvm.getelementptr %15[%arg8] : (!llvm.ptr, i64) -> !llvm.ptr, f32
    %17 = llvm.load %16 {alignment = 4 : i64} : !llvm.ptr -> f32
    %18 = llvm.insertelement %17, %1[%0 : i64] : vector<1xf32>
    %19 = llvm.shufflevector %18, %18 [0, 0, 0, 0] : vector<1xf32>
    %20 = llvm.intr.fmuladd(%19, %14, %arg9) : (vector<4xf32>, vector<4xf32>, vector<4xf32>) -> vector<4xf32>
    %21 = llvm.getelementptr %16[4] : (!llvm.ptr) -> !llvm.ptr, f32
    %22 = llvm.load %21 {alignment = 4 : i64} : !llvm.ptr -> f32
    %23 = llvm.insertelement %22, %1[%0 : i64] : vector<1xf32>
    %24 = llvm.shufflevector %23, %23 [0, 0, 0, 0] : vector<1xf32>
    %25 = llvm.intr.fmuladd(%24, %14, %arg10) : (vector<4xf32>, vector<4xf32>, vector<4xf32>) -> vector<4xf32>
    %26 = llvm.getelementptr %16[8] : (!llvm.ptr) -> !llvm.ptr, f32
    %27 = llvm.load %26 {alignment = 4 : i64} : !llvm.ptr -> f32
    %28 = llvm.insertelement %27, %1[%0 : i64] : vector<1xf32>
    %29 = llvm.shufflevector %28, %28 [0, 0, 0, 0] : vector<1xf32>
    %30 = llvm.intr.fmuladd(%29, %14, %arg11) : (vector<4xf32>, vector<4xf32>, vector<4xf32>) -> vector<4xf32>
    %31 = llvm.getelementptr %16[12] : (!llvm.ptr) -> !llvm.ptr, f32
    %32 = llvm.load %31 {alignment = 4 : i64} : !llvm.ptr -> f32
    %33 = llvm.insertelement %32, %1[%0 : i64] : vector<1xf32>
    %34 = llvm.shufflevector %33, %33 [0, 0, 0, 0] : vector<1xf32>
    %35 = llvm.intr.fmuladd(%34, %14, %arg12) : (vector<4xf32>, vector<4xf32>, vector<4xf32>) -> vector<4xf32>
    %36 = llvm.getelementptr %13[4] : (!llvm.ptr) -> !llvm.ptr, f32
    %37 = llvm.load %36 {alignment = 4 : i64} : !llvm.ptr -> vector<4xf32>
    %38 = llvm.getelementptr %16[1] : (!llvm.ptr) -> !llvm.ptr, f32
    %39 = llvm.load %38 {alignment = 4 : i64} : !llvm.ptr -> f32
    %40 = llvm.insertelement %39, %1[%0 : i64] : vector<1xf32>
    %41 = llvm.shufflevector %40, %40 [0, 0, 0, 0] : vector<1xf32>
    %42 = llvm.intr.fmuladd(%41, %37, %20) : (vector<4xf32>, vector<4xf32>, vector<4xf32>) -> vector<4xf32>
    %43 = llvm.getelementptr %16[5] : (!llvm.ptr) -> !llvm.ptr, f32
    %44 = llvm.load %43 {alignment = 4 : i64} : !llvm.ptr -> f32
    %45 = llvm.insertelement %44, %1[%0 : i64] : vector<1xf32>
    %46 = llvm.shufflevector %45, %45 [0, 0, 0, 0] : vector<1xf32>
    %47 = llvm.intr.fmuladd(%46, %37, %25) : (vector<4xf32>, vector<4xf32>, vector<4xf32>) -> vector<4xf32>
    %48 = llvm.getelementptr %16[9] : (!llvm.ptr) -> !llvm.ptr, f32
    %49 = llvm.load %48 {alignment = 4 : i64} : !llvm.ptr -> f32
    %50 = llvm.insertelement %49, %1[%0 : i64] : vector<1xf32>
    %51 = llvm.shufflevector %50, %50 [0, 0, 0, 0] : vector<1xf32>
    %52 = llvm.intr.fmuladd(%51, %37, %30) : (vector<4xf32>, vector<4xf32>, vector<4xf32>) -> vector<4xf32>
    %53 = llvm.getelementptr %16[13] : (!llvm.ptr) -> !llvm.ptr, f32
    %54 = llvm.load %53 {alignment = 4 : i64} : !llvm.ptr -> f32
    %55 = llvm.insertelement %54, %1[%0 : i64] : vector<1xf32>
    %56 = llvm.shufflevector %55, %55 [0, 0, 0, 0] : vector<1xf32>
    %57 = llvm.intr.fmuladd(%56, %37, %35) : (vector<4xf32>, vector<4xf32>, vector<4xf32>) -> vector<4xf32>
    %58 = llvm.add %arg8, %2 : i64
    %59 = llvm.icmp "slt" %58, %3 : i64
    llvm.cond_br %59, ^bb2(%58, %42, %47, %52, %57 : i64, vector<4xf32>, vector<4xf32>, vector<4xf32>, vector<4xf32>), ^bb3(%42, %47, %52, %57 : vector<4xf32>, vector<4xf32>, vector<4xf32>, vector<4xf32>)
  ^bb3(%arg13: vector<4xf32>, %arg14: vector<4xf32>, %arg15: vector<4xf32>, %arg16: vector<4xf32>):
    %60 = llvm.add %arg3, %4 : i64
    %61 = llvm.icmp "slt" %60, %2 : i64
    llvm.cond_br %61, ^bb1(%60, %arg13, %arg14, %arg15, %arg16 : i64, vector<4xf32>, vector<4xf32>, vector<4xf32>, vector<4xf32>), ^bb4(%arg13, %arg14, %arg15, %arg16 : vector<4xf32>, vector<4xf32>, vector<4xf32>, vector<4xf32>)
  ^bb4(%arg17: vector<4xf32>, %arg18: vector<4xf32>, %arg19: vector<4xf32>, %arg20: vector<4xf32>):
    llvm.store %arg17, %arg2 {alignment = 4 : i64} : vector<4xf32>, !llvm.ptr
    %62 = llvm.getelementptr %arg2[4] : (!llvm.ptr) -> !llvm.ptr, f32
    llvm.store %arg18, %62 {alignment = 4 : i64} : vector<4xf32>, !llvm.ptr
    %63 = llvm.getelementptr %arg2[8] : (!llvm.ptr) -> !llvm.ptr, f32
    llvm.store %arg19, %63 {alignment = 4 : i64} : vector<4xf32>, !llvm.ptr
    %64 = llvm.getelementptr %arg2[12] : (!llvm.ptr) -> !llvm.ptr, f32
    llvm.store %arg20, %64 {alignment = 4 : i64} : vector<4xf32>, !llvm.ptr
    llvm.return
  }
  llvm.func internal @kernel_1(%arg0: !llvm.ptr, %arg1: !llvm.ptr) attributes {hloopt.bytes = 128 : i64, hloopt.flops = 0 : i64, hloopt.kernel, no_inline, sym_visibility = "private"} {
    %0 = llvm.load %arg0 {alignment = 4 : i64} : !llvm.ptr -> vector<4xf32>
    %1 = llvm.getelementptr %arg0[4] : (!llvm.ptr) -> !llvm.ptr, f32
    %2 = llvm.load %1 {alignment = 4 : i64} : !llvm.ptr -> vector<4xf32>
    %3 = llvm.getelementptr %arg0[8] : (!llvm.ptr) -> !llvm.ptr, f32
    %4 = llvm.load %3 {alignment = 4 : i64} : !llvm.ptr -> vector<4xf32>
    %5 = llvm.getelementptr %arg0[12] : (!llvm.ptr) -> !llvm.ptr, f32
    %6 = llvm.load %5 {alignment = 4 : i64} : !llvm.ptr -> vector<4xf32>
    %7 = llvm.shufflevector %0, %4 [0, 4, 1, 5] : vector<4xf32>
    %8 = llvm.shufflevector %0, %4 [2, 6, 3, 7] : vector<4xf32>
    %9 = llvm.shufflevector %2, %6 [0, 4, 1, 5] : vector<4xf32>
    %10 = llvm.shufflevector %2, %6 [2, 6, 3, 7] : vector<4xf32>
    %11 = llvm.shufflevector %7, %9 [0, 4, 1, 5] : vector<4xf32>
    %12 = llvm.shufflevector %7, %9 [2, 6, 3, 7] : vector<4xf32>
    %13 = llvm.shufflevector %8, %10 [0, 4, 1, 5] : vector<4xf32>
    %14 = llvm.shufflevector %8, %10 [2, 6, 3, 7] : vector<4xf32>
    llvm.store %11, %arg1 {alignment = 4 : i64} : vector<4xf32>, !llvm.ptr
    %15 = llvm.getelementptr %arg1[4] : (!llvm.ptr) -> !llvm.ptr, f32
    llvm.store %12, %15 {alignment = 4 : i64} : vector<4xf32>, !llvm.ptr
    %16 = llvm.getelementptr %arg1[8] : (!llvm.ptr) -> !llvm.ptr, f32
    llvm.store %13, %16 {alignment = 4 : i64} : vector<4xf32>, !llvm.ptr
    %17 = llvm.getelementptr %arg1[12] : (!llvm.ptr) -> !llvm.ptr, f32
    llvm.store %14, %17 {alignment = 4 : i64} : vector<4xf32>, !llvm.ptr
    llvm.return
  }
  llvm.func internal @kernel_2(%arg0: !llvm.ptr, %arg1: !llvm.ptr, %arg2: !llvm.ptr) attributes {hloopt.bytes = 192 : i64, hloopt.flops = 0 : i64, hloopt.kernel, no_inline, sym_visibility = "private"} {
    %0 = llvm.mlir.constant(0 : i64) : i64
    %1 = llvm.mlir.constant(4 : i64) : i64
    %2 = llvm.mlir.constant(16 : i64) : i64
    llvm.br ^bb1(%0 : i64)
  ^bb1(%arg3: i64):
    %3 = llvm.getelementptr %arg0[%arg3] : (!llvm.ptr, i64) -> !llvm.ptr, f32
    %4 = llvm.load %3 {alignment = 4 : i64} : !llvm.ptr -> vector<4xf32>
    %5 = llvm.getelementptr %arg1[%arg3] : (!llvm.ptr, i64) -> !llvm.ptr, f32
    %6 = llvm.load %5 {alignment = 4 : i64} : !llvm.ptr -> vector<4xf32>
    %7 = llvm.fadd %4, %6 : vector<4xf32>
    %8 = llvm.getelementptr %arg2[%arg3] : (!llvm.ptr, i64) -> !llvm.ptr, f32
    llvm.store %7, %8 {alignment = 4 : i64} : vector<4xf32>, !llvm.ptr
    %9 = llvm.add %arg3, %1 : i64
    %10 = llvm.icmp "slt" %9, %2 : i64
    llvm.cond_br %10, ^bb1(%9 : i64), ^bb2
  ^bb2:
    llvm.return
  }
  llvm.func internal @kernel_3(%arg0: !llvm.ptr, %arg1: !llvm.ptr) attributes {hloopt.bytes = 128 : i64, hloopt.flops = 0 : i64, hloopt.kernel, no_inline, sym_visibility = "private"} {
    %0 = llvm.mlir.constant(dense<0.000000e+00> : vector<4xf32>) : vector<4xf32>
    %1 = llvm.mlir.constant(0 : i64) : i64
    %2 = llvm.mlir.constant(4 : i64) : i64
    %3 = llvm.mlir.constant(16 : i64) : i64
    llvm.br ^bb1(%1 : i64)
  ^bb1(%arg2: i64):
    %4 = llvm.getelementptr %arg1[%arg2] : (!llvm.ptr, i64) -> !llvm.ptr, f32
    llvm.store %0, %4 {alignment = 4 : i64} : vector<4xf32>, !llvm.ptr
    %5 = llvm.add %arg2, %2 : i64
    %6 = llvm.icmp "slt" %5, %3 : i64
    llvm.cond_br %6, ^bb1(%5 : i64), ^bb2
  ^bb2:
    llvm.return
  }
  llvm.func @aligned_alloc_0(i64, i64) -> !llvm.ptr attributes {hloopt.link_name = "aligned_alloc"}
  llvm.func internal @require_0(%arg0: i1, %arg1: !llvm.ptr) {
    %0 = llvm.mlir.constant(0 : i32) : i32
    llvm.cond_br %arg0, ^bb1, ^bb2
  ^bb1:
    llvm.return
  ^bb2:
    %1 = llvm.mlir.addressof @text_0 : !llvm.ptr
    llvm.call @__assert_fail(%arg1, %1, %0, %1) : (!llvm.ptr, !llvm.ptr, i32, !llvm.ptr) -> ()
    llvm.unreachable
  }
  llvm.mlir.global private constant @text_0("\00") : !llvm.array<1 x i8>
  llvm.func @__assert_fail(!llvm.ptr, !llvm.ptr, i32, !llvm.ptr)
  llvm.mlir.global private constant @text_1("out of memory for a memref<4x4xf32>\00") : !llvm.array<36 x i8>
}
