module attributes {hloopt.target = {cores = 4 : i64, cpu = "generic", features = "", triple = "x86_64-unknown-linux-gnu"}} {
  llvm.func @main(%arg0: !llvm.ptr, %arg1: !llvm.ptr, %arg2: !llvm.ptr {bufferize.result}) attributes {hloopt.flops = 50331648 : i64, hloopt.signature = (tensor<48x512xf32>, tensor<512x1024xf32>) -> tensor<48x1024xf32>} {
    llvm.call @kernel_0(%arg1, %arg2, %arg0) : (!llvm.ptr, !llvm.ptr, !llvm.ptr) -> ()
    llvm.return
  }
  llvm.func internal @kernel_0(%arg0: !llvm.ptr, %arg1: !llvm.ptr, %arg2: !llvm.ptr) attributes {hloopt.bytes = 2392064 : i64, hloopt.flops = 50331648 : i64, hloopt.kernel, no_inline, sym_visibility = "private"} {
    %0 = llvm.mlir.constant(dense<0.000000e+00> : vector<8xf32>) : vector<8xf32>
    %1 = llvm.mlir.constant(1 : i64) : i64
    %2 = llvm.alloca %1 x !llvm.struct<(ptr, ptr, ptr)> : (i64) -> !llvm.ptr
    %3 = llvm.mlir.constant(0 : i32) : i32
    %4 = llvm.mlir.constant(16 : i64) : i64
    %5 = llvm.mlir.constant(0 : i64) : i64
    %6 = llvm.getelementptr %2[0, 0] : (!llvm.ptr) -> !llvm.ptr, !llvm.struct<(ptr)>
    llvm.store %arg0, %6 : !llvm.ptr, !llvm.ptr
    %7 = llvm.getelementptr %2[0, 1] : (!llvm.ptr) -> !llvm.ptr, !llvm.struct<(ptr, ptr)>
    llvm.store %arg1, %7 : !llvm.ptr, !llvm.ptr
    %8 = llvm.getelementptr %2[0, 2] : (!llvm.ptr) -> !llvm.ptr, !llvm.struct<(ptr, ptr, ptr)>
    llvm.store %arg2, %8 : !llvm.ptr, !llvm.ptr
    %9 = llvm.mlir.addressof @kernel_0.parallel_0 : !llvm.ptr
    llvm.call @GOMP_parallel_loop_maybe_nonmonotonic_runtime(%9, %2, %3, %5, %4, %1, %3) : (!llvm.ptr, !llvm.ptr, i32, i64, i64, i64, i32) -> ()
    llvm.return
  }
  llvm.func internal @kernel_0.parallel_0(%arg0: !llvm.ptr) {
    %0 = llvm.mlir.constant(dense<0.000000e+00> : vector<8xf32>) : vector<8xf32>
    %1 = llvm.mlir.constant(1 : i64) : i64
    %2 = llvm.alloca %1 x i64 : (i64) -> !llvm.ptr
    %3 = llvm.alloca %1 x i64 : (i64) -> !llvm.ptr
    %4 = llvm.mlir.constant(131072 : i64) : i64
    %5 = llvm.alloca %4 x i8 {alignment = 64 : i64} : (i64) -> !llvm.ptr
    %6 = llvm.mlir.constant(64 : i64) : i64
    %7 = llvm.mlir.constant(0 : i64) : i64
    %8 = llvm.mlir.constant(8 : i64) : i64
    %9 = llvm.mlir.constant(4096 : i64) : i64
    %10 = llvm.mlir.constant(1024 : i64) : i64
    %11 = llvm.mlir.constant(512 : i64) : i64
    %12 = llvm.mlir.constant(63 : i64) : i64
    %13 = llvm.mlir.constant(48 : i64) : i64
    %14 = llvm.mlir.constant(3 : i64) : i64
    %15 = llvm.mlir.constant(16 : i64) : i64
    %16 = llvm.mlir.poison : vector<1xf32>
    %17 = llvm.mlir.constant(2 : i64) : i64
    %18 = llvm.mlir.constant(6 : i64) : i64
    %19 = llvm.getelementptr %arg0[0, 0] : (!llvm.ptr) -> !llvm.ptr, !llvm.struct<(ptr)>
    %20 = llvm.load %19 : !llvm.ptr -> !llvm.ptr
    %21 = llvm.getelementptr %arg0[0, 1] : (!llvm.ptr) -> !llvm.ptr, !llvm.struct<(ptr, ptr)>
    %22 = llvm.load %21 : !llvm.ptr -> !llvm.ptr
    %23 = llvm.getelementptr %arg0[0, 2] : (!llvm.ptr) -> !llvm.ptr, !llvm.struct<(ptr, ptr, ptr)>
    %24 = llvm.load %23 : !llvm.ptr -> !llvm.ptr
    llvm.br ^bb1
  ^bb1:
    %25 = llvm.call @GOMP_loop_maybe_nonmonotonic_runtime_next(%2, %3) : (!llvm.ptr, !llvm.ptr) -> i1
    llvm.cond_br %25, ^bb2, ^bb4
  ^bb2:
    %26 = llvm.load %2 : !llvm.ptr -> i64
    %27 = llvm.load %3 : !llvm.ptr -> i64
    llvm.br ^bb3(%26 : i64)
  ^bb3(%arg1: i64):
    %28 = llvm.mul %arg1, %6 : i64
    llvm.br ^bb5(%7 : i64)
  ^bb4:
    llvm.call @GOMP_loop_end_nowait() : () -> ()
    llvm.return
  ^bb5(%arg2: i64):
    %29 = llvm.mul %arg2, %8 : i64
    %30 = llvm.mul %arg2, %9 : i64
    llvm.br ^bb6(%7 : i64)
  ^bb6(%arg3: i64):
    %31 = llvm.mul %arg3, %10 : i64
    %32 = llvm.add %31, %29 : i64
    %33 = llvm.getelementptr %20[%28] : (!llvm.ptr, i64) -> !llvm.ptr, f32
    %34 = llvm.getelementptr %33[%32] : (!llvm.ptr, i64) -> !llvm.ptr, f32
    %35 = llvm.load %34 {alignment = 4 : i64} : !llvm.ptr -> vector<8xf32>
    %36 = llvm.mul %arg3, %8 : i64
    %37 = llvm.add %36, %30 : i64
    %38 = llvm.getelementptr %5[%37] : (!llvm.ptr, i64) -> !llvm.ptr, f32
    llvm.store %35, %38 {alignment = 4 : i64} : vector<8xf32>, !llvm.ptr
    %39 = llvm.add %arg3, %1 : i64
    %40 = llvm.icmp "slt" %39, %11 : i64
    llvm.cond_br %40, ^bb6(%39 : i64), ^bb7
  ^bb7:
    %41 = llvm.add %arg2, %1 : i64
    %42 = llvm.icmp "slt" %41, %8 : i64
    llvm.cond_br %42, ^bb5(%41 : i64), ^bb8
  ^bb8:
    llvm.br ^bb9(%7 : i64)
  ^bb9(%arg4: i64):
    %43 = llvm.mul %arg4, %9 : i64
    %44 = llvm.mul %arg4, %8 : i64
    %45 = llvm.add %44, %28 : i64
    llvm.br ^bb10(%7 : i64)
  ^bb10(%arg5: i64):
    %46 = llvm.mul %arg5, %11 : i64
    %47 = llvm.ashr %46, %12 : i64
    %48 = llvm.xor %46, %47 : i64
    %49 = llvm.udiv %48, %13 : i64
    %50 = llvm.xor %49, %47 : i64
    llvm.br ^bb11(%7, %0, %0, %0, %0, %0, %0 : i64, vector<8xf32>, vector<8xf32>, vector<8xf32>, vector<8xf32>, vector<8xf32>, vector<8xf32>)
  ^bb11(%arg6: i64, %arg7: vector<8xf32>, %arg8: vector<8xf32>, %arg9: vector<8xf32>, %arg10: vector<8xf32>, %arg11: vector<8xf32>, %arg12: vector<8xf32>):
    %51 = llvm.ashr %arg6, %14 : i64
    %52 = llvm.add %50, %51 : i64
    %53 = llvm.ashr %arg6, %1 : i64
    %54 = llvm.and %53, %14 : i64
    %55 = llvm.mul %54, %15 : i64
    %56 = llvm.getelementptr %20[%28] : (!llvm.ptr, i64) -> !llvm.ptr, f32
    %57 = llvm.getelementptr %56[%52] : (!llvm.ptr, i64) -> !llvm.ptr, !llvm.array<1024 x f32>
    %58 = llvm.getelementptr %57[%55] : (!llvm.ptr, i64) -> !llvm.ptr, f32
    %59 = llvm.getelementptr %58[79] : (!llvm.ptr) -> !llvm.ptr, f32
    "llvm.intr.prefetch"(%59) <{cache = 1 : i32, hint = 2 : i32, rw = 0 : i32}> : (!llvm.ptr) -> ()
    %60 = llvm.getelementptr %5[%43] : (!llvm.ptr, i64) -> !llvm.ptr, f32
    %61 = llvm.getelementptr %60[%arg6] : (!llvm.ptr, i64) -> !llvm.ptr, !llvm.array<8 x f32>
    %62 = llvm.load %61 {alignment = 4 : i64} : !llvm.ptr -> vector<8xf32>
    %63 = llvm.getelementptr %24[%arg5] : (!llvm.ptr, i64) -> !llvm.ptr, !llvm.array<512 x f32>
    %64 = llvm.getelementptr %63[%arg6] : (!llvm.ptr, i64) -> !llvm.ptr, f32
    %65 = llvm.load %64 {alignment = 4 : i64} : !llvm.ptr -> f32
    %66 = llvm.insertelement %65, %16[%7 : i64] : vector<1xf32>
    %67 = llvm.shufflevector %66, %66 [0, 0, 0, 0, 0, 0, 0, 0] : vector<1xf32>
    %68 = llvm.intr.fmuladd(%67, %62, %arg7) : (vector<8xf32>, vector<8xf32>, vector<8xf32>) -> vector<8xf32>
    %69 = llvm.getelementptr %64[512] : (!llvm.ptr) -> !llvm.ptr, f32
    %70 = llvm.load %69 {alignment = 4 : i64} : !llvm.ptr -> f32
    %71 = llvm.insertelement %70, %16[%7 : i64] : vector<1xf32>
    %72 = llvm.shufflevector %71, %71 [0, 0, 0, 0, 0, 0, 0, 0] : vector<1xf32>
    %73 = llvm.intr.fmuladd(%72, %62, %arg8) : (vector<8xf32>, vector<8xf32>, vector<8xf32>) -> vector<8xf32>
    %74 = llvm.getelementptr %64[1024] : (!llvm.ptr) -> !llvm.ptr, f32
    %75 = llvm.load %74 {alignment = 4 : i64} : !llvm.ptr -> f32
    %76 = llvm.insertelement %75, %16[%7 : i64] : vector<1xf32>
    %77 = llvm.shufflevector %76, %76 [0, 0, 0, 0, 0, 0, 0, 0] : vector<1xf32>
    %78 = llvm.intr.fmuladd(%77, %62, %arg9) : (vector<8xf32>, vector<8xf32>, vector<8xf32>) -> vector<8xf32>
    %79 = llvm.getelementptr %64[1536] : (!llvm.ptr) -> !llvm.ptr, f32
    %80 = llvm.load %79 {alignment = 4 : i64} : !llvm.ptr -> f32
    %81 = llvm.insertelement %80, %16[%7 : i64] : vector<1xf32>
    %82 = llvm.shufflevector %81, %81 [0, 0, 0, 0, 0, 0, 0, 0] : vector<1xf32>
    %83 = llvm.intr.fmuladd(%82, %62, %arg10) : (vector<8xf32>, vector<8xf32>, vector<8xf32>) -> vector<8xf32>
    %84 = llvm.getelementptr %64[2048] : (!llvm.ptr) -> !llvm.ptr, f32
    %85 = llvm.load %84 {alignment = 4 : i64} : !llvm.ptr -> f32
    %86 = llvm.insertelement %85, %16[%7 : i64] : vector<1xf32>
    %87 = llvm.shufflevector %86, %86 [0, 0, 0, 0, 0, 0, 0, 0] : vector<1xf32>
    %88 = llvm.intr.fmuladd(%87, %62, %arg11) : (vector<8xf32>, vector<8xf32>, vector<8xf32>) -> vector<8xf32>
    %89 = llvm.getelementptr %64[2560] : (!llvm.ptr) -> !llvm.ptr, f32
    %90 = llvm.load %89 {alignment = 4 : i64} : !llvm.ptr -> f32
    %91 = llvm.insertelement %90, %16[%7 : i64] : vector<1xf32>
    %92 = llvm.shufflevector %91, %91 [0, 0, 0, 0, 0, 0, 0, 0] : vector<1xf32>
    %93 = llvm.intr.fmuladd(%92, %62, %arg12) : (vector<8xf32>, vector<8xf32>, vector<8xf32>) -> vector<8xf32>
    %94 = llvm.getelementptr %61[8] : (!llvm.ptr) -> !llvm.ptr, f32
    %95 = llvm.load %94 {alignment = 4 : i64} : !llvm.ptr -> vector<8xf32>
    %96 = llvm.getelementptr %64[1] : (!llvm.ptr) -> !llvm.ptr, f32
    %97 = llvm.load %96 {alignment = 4 : i64} : !llvm.ptr -> f32
    %98 = llvm.insertelement %97, %16[%7 : i64] : vector<1xf32>
    %99 = llvm.shufflevector %98, %98 [0, 0, 0, 0, 0, 0, 0, 0] : vector<1xf32>
    %100 = llvm.intr.fmuladd(%99, %95, %68) : (vector<8xf32>, vector<8xf32>, vector<8xf32>) -> vector<8xf32>
    %101 = llvm.getelementptr %64[513] : (!llvm.ptr) -> !llvm.ptr, f32
    %102 = llvm.load %101 {alignment = 4 : i64} : !llvm.ptr -> f32
    %103 = llvm.insertelement %102, %16[%7 : i64] : vector<1xf32>
    %104 = llvm.shufflevector %103, %103 [0, 0, 0, 0, 0, 0, 0, 0] : vector<1xf32>
    %105 = llvm.intr.fmuladd(%104, %95, %73) : (vector<8xf32>, vector<8xf32>, vector<8xf32>) -> vector<8xf32>
    %106 = llvm.getelementptr %64[1025] : (!llvm.ptr) -> !llvm.ptr, f32
    %107 = llvm.load %106 {alignment = 4 : i64} : !llvm.ptr -> f32
    %108 = llvm.insertelement %107, %16[%7 : i64] : vector<1xf32>
    %109 = llvm.shufflevector %108, %108 [0, 0, 0, 0, 0, 0, 0, 0] : vector<1xf32>
    %110 = llvm.intr.fmuladd(%109, %95, %78) : (vector<8xf32>, vector<8xf32>, vector<8xf32>) -> vector<8xf32>
    %111 = llvm.getelementptr %64[1537] : (!llvm.ptr) -> !llvm.ptr, f32
    %112 = llvm.load %111 {alignment = 4 : i64} : !llvm.ptr -> f32
    %113 = llvm.insertelement %112, %16[%7 : i64] : vector<1xf32>
    %114 = llvm.shufflevector %113, %113 [0, 0, 0, 0, 0, 0, 0, 0] : vector<1xf32>
    %115 = llvm.intr.fmuladd(%114, %95, %83) : (vector<8xf32>, vector<8xf32>, vector<8xf32>) -> vector<8xf32>
    %116 = llvm.getelementptr %64[2049] : (!llvm.ptr) -> !llvm.ptr, f32
    %117 = llvm.load %116 {alignment = 4 : i64} : !llvm.ptr -> f32
    %118 = llvm.insertelement %117, %16[%7 : i64] : vector<1xf32>
    %119 = llvm.shufflevector %118, %118 [0, 0, 0, 0, 0, 0, 0, 0] : vector<1xf32>
    %120 = llvm.intr.fmuladd(%119, %95, %88) : (vector<8xf32>, vector<8xf32>, vector<8xf32>) -> vector<8xf32>
    %121 = llvm.getelementptr %64[2561] : (!llvm.ptr) -> !llvm.ptr, f32
    %122 = llvm.load %121 {alignment = 4 : i64} : !llvm.ptr -> f32
    %123 = llvm.insertelement %122, %16[%7 : i64] : vector<1xf32>
    %124 = llvm.shufflevector %123, %123 [0, 0, 0, 0, 0, 0, 0, 0] : vector<1xf32>
    %125 = llvm.intr.fmuladd(%124, %95, %93) : (vector<8xf32>, vector<8xf32>, vector<8xf32>) -> vector<8xf32>
    %126 = llvm.add %arg6, %17 : i64
    %127 = llvm.icmp "slt" %126, %11 : i64
    llvm.cond_br %127, ^bb11(%126, %100, %105, %110, %115, %120, %125 : i64, vector<8xf32>, vector<8xf32>, vector<8xf32>, vector<8xf32>, vector<8xf32>, vector<8xf32>), ^bb12(%100, %105, %110, %115, %120, %125 : vector<8xf32>, vector<8xf32>, vector<8xf32>, vector<8xf32>, vector<8xf32>, vector<8xf32>)
  ^bb12(%arg13: vector<8xf32>, %arg14: vector<8xf32>, %arg15: vector<8xf32>, %arg16: vector<8xf32>, %arg17: vector<8xf32>, %arg18: vector<8xf32>):
    %128 = llvm.getelementptr %22[%45] : (!llvm.ptr, i64) -> !llvm.ptr, f32
    %129 = llvm.getelementptr %128[%arg5] : (!llvm.ptr, i64) -> !llvm.ptr, !llvm.array<1024 x f32>
    llvm.store %arg13, %129 {alignment = 4 : i64} : vector<8xf32>, !llvm.ptr
    %130 = llvm.getelementptr %129[1024] : (!llvm.ptr) -> !llvm.ptr, f32
    llvm.store %arg14, %130 {alignment = 4 : i64} : vector<8xf32>, !llvm.ptr
    %131 = llvm.getelementptr %129[2048] : (!llvm.ptr) -> !llvm.ptr, f32
    llvm.store %arg15, %131 {alignment = 4 : i64} : vector<8xf32>, !llvm.ptr
    %132 = llvm.getelementptr %129[3072] : (!llvm.ptr) -> !llvm.ptr, f32
    llvm.store %arg16, %132 {alignment = 4 : i64} : vector<8xf32>, !llvm.ptr
    %133 = llvm.getelementptr %129[4096] : (!llvm.ptr) -> !llvm.ptr, f32
    llvm.store %arg17, %133 {alignment = 4 : i64} : vector<8xf32>, !llvm.ptr
    %134 = llvm.getelementptr %129[5120] : (!llvm.ptr) -> !llvm.ptr, f32
    llvm.store %arg18, %134 {alignment = 4 : i64} : vector<8xf32>, !llvm.ptr
    %135 = llvm.add %arg5, %18 : i64
    %136 = llvm.icmp "slt" %135, %13 : i64
    llvm.cond_br %136, ^bb10(%135 : i64), ^bb13
  ^bb13:
    %137 = llvm.add %arg4, %1 : i64
    %138 = llvm.icmp "slt" %137, %8 : i64
    llvm.cond_br %138, ^bb9(%137 : i64), ^bb14
  ^bb14:
    %139 = llvm.add %arg1, %1 : i64
    %140 = llvm.icmp "slt" %139, %27 : i64
    llvm.cond_br %140, ^bb3(%139 : i64), ^bb1
  }
  llvm.func @GOMP_loop_maybe_nonmonotonic_runtime_next(!llvm.ptr, !llvm.ptr) -> i1
  llvm.func @GOMP_loop_end_nowait()
  llvm.func @GOMP_parallel_loop_maybe_nonmonotonic_runtime(!llvm.ptr, !llvm.ptr, i32, i64, i64, i64, i32)
}
