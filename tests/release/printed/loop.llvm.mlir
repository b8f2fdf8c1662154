module attributes {hloopt.target = {cores = 4 : i64, cpu = "generic", features = "", triple = "x86_64-unknown-linux-gnu"}} {
  llvm.func @main(%arg0: !llvm.ptr, %arg1: !llvm.ptr {bufferize.result}, %arg2: !llvm.ptr {hloopt.workspace = 128 : i64}) attributes {hloopt.flops = 12 : i64, hloopt.signature = (tensor<4x2xf32>) -> tensor<4x2xf32>} {
    %0 = llvm.mlir.constant(0 : i8) : i8
    %1 = llvm.mlir.constant(0 : i32) : i32
    %2 = llvm.mlir.constant(3 : i32) : i32
    %3 = llvm.mlir.constant(2 : i64) : i64
    llvm.call @kernel_5(%arg2) : (!llvm.ptr) -> ()
    llvm.call @kernel_4(%arg0, %arg1) : (!llvm.ptr, !llvm.ptr) -> ()
    %4 = llvm.getelementptr %arg2[64] : (!llvm.ptr) -> !llvm.ptr, i8
    llvm.br ^bb1
  ^bb1:
    llvm.call @kernel_0(%arg2, %4) : (!llvm.ptr, !llvm.ptr) -> ()
    %5 = llvm.load %4 {alignment = 1 : i64} : !llvm.ptr -> i8
    %6 = llvm.icmp "ne" %5, %0 : i8
    llvm.cond_br %6, ^bb2, ^bb3
  ^bb2:
    %7 = llvm.load %arg2 {alignment = 4 : i64} : !llvm.ptr -> i32
    %8 = llvm.intr.smax(%7, %1) : (i32, i32) -> i32
    %9 = llvm.intr.smin(%8, %2) : (i32, i32) -> i32
    %10 = llvm.sext %9 : i32 to i64
    llvm.call @kernel_3(%arg2, %4, %arg1) : (!llvm.ptr, !llvm.ptr, !llvm.ptr) -> ()
    %11 = llvm.mul %10, %3 : i64
    llvm.call @kernel_2(%4, %arg1, %11) : (!llvm.ptr, !llvm.ptr, i64) -> ()
    llvm.call @kernel_1(%arg2) : (!llvm.ptr) -> ()
    llvm.br ^bb1
  ^bb3:
    llvm.return
  }
  llvm.func internal @kernel_0(%arg0: !llvm.ptr, %arg1: !llvm.ptr) attributes {hloopt.bytes = 5 : i64, hloopt.flops = 0 : i64, hloopt.kernel, no_inline, sym_visibility = "private"} {
    %0 = llvm.mlir.constant(3 : i32) : i32
    %1 = llvm.load %arg0 {alignment = 4 : i64} : !llvm.ptr -> i32
    %2 = llvm.icmp "slt" %1, %0 : i32
    %3 = llvm.zext %2 : i1 to i8
    llvm.store %3, %arg1 {alignment = 1 : i64} : i8, !llvm.ptr
    llvm.return
  }
  llvm.func internal @kernel_1(%arg0: !llvm.ptr) attributes {hloopt.bytes = 4 : i64, hloopt.flops = 0 : i64, hloopt.kernel, no_inline, sym_visibility = "private"} {
    %0 = llvm.mlir.constant(1 : i32) : i32
    %1 = llvm.load %arg0 {alignment = 4 : i64} : !llvm.ptr -> i32
    %2 = llvm.add %1, %0 : i32
    llvm.store %2, %arg0 {alignment = 4 : i64} : i32, !llvm.ptr
    llvm.return
  }
  llvm.func internal @kernel_2(%arg0: !llvm.ptr, %arg1: !llvm.ptr, %arg2: i64) attributes {hloopt.bytes = 16 : i64, hloopt.flops = 0 : i64, hloopt.kernel, no_inline, sym_visibility = "private"} {
    %0 = llvm.load %arg0 {alignment = 4 : i64} : !llvm.ptr -> vector<2xf32>
    %1 = llvm.getelementptr %arg1[%arg2] : (!llvm.ptr, i64) -> !llvm.ptr, f32
    llvm.store %0, %1 {alignment = 4 : i64} : vector<2xf32>, !llvm.ptr
    llvm.return
  }
  llvm.func internal @kernel_3(%arg0: !llvm.ptr, %arg1: !llvm.ptr, %arg2: !llvm.ptr) attributes {hloopt.bytes = 44 : i64, hloopt.flops = 2 : i64, hloopt.kernel, no_inline, sym_visibility = "private"} {
    %0 = llvm.mlir.constant(0 : i32) : i32
    %1 = llvm.mlir.constant(3 : i32) : i32
    %2 = llvm.mlir.constant(2 : i64) : i64
    %3 = llvm.load %arg0 {alignment = 4 : i64} : !llvm.ptr -> i32
    %4 = llvm.intr.smax(%3, %0) : (i32, i32) -> i32
    %5 = llvm.intr.smin(%4, %1) : (i32, i32) -> i32
    %6 = llvm.sext %5 : i32 to i64
    %7 = llvm.mul %6, %2 : i64
    %8 = llvm.getelementptr %arg2[%7] : (!llvm.ptr, i64) -> !llvm.ptr, f32
    %9 = llvm.load %8 {alignment = 4 : i64} : !llvm.ptr -> vector<2xf32>
    %10 = llvm.call @sin_2xf32_0(%9) : (vector<2xf32>) -> vector<2xf32>
    llvm.store %10, %arg1 {alignment = 4 : i64} : vector<2xf32>, !llvm.ptr
    llvm.return
  }
  llvm.func internal @kernel_4(%arg0: !llvm.ptr, %arg1: !llvm.ptr) attributes {hloopt.bytes = 64 : i64, hloopt.flops = 0 : i64, hloopt.kernel, no_inline, sym_visibility = "private"} {
    %0 = llvm.load %arg0 {alignment = 4 : i64} : !llvm.ptr -> vector<8xf32>
    llvm.store %0, %arg1 {alignment = 4 : i64} : vector<8xf32>, !llvm.ptr
    llvm.return
  }
  llvm.func internal @kernel_5(%arg0: !llvm.ptr) attributes {hloopt.bytes = 4 : i64, hloopt.flops = 0 : i64, hloopt.kernel, no_inline, sym_visibility = "private"} {
    %0 = llvm.mlir.constant(0 : i32) : i32
    llvm.store %0, %arg0 {alignment = 4 : i64} : i32, !llvm.ptr
    llvm.return
  }
  llvm.func internal @sin_2xf32_0(%arg0: vector<2xf32>) -> vector<2xf32> attributes {always_inline, sym_visibility = "private"} {
    %0 = llvm.mlir.constant(dense<4.194304e+06> : vector<2xf32>) : vector<2xf32>
    %1 = llvm.mlir.constant(dense<0.000000e+00> : vector<2xf32>) : vector<2xf32>
    %2 = llvm.mlir.constant(dense<30> : vector<2xi32>) : vector<2xi32>
    %3 = llvm.mlir.constant(dense<2> : vector<2xi32>) : vector<2xi32>
    %4 = llvm.mlir.constant(dense<1.000000e+00> : vector<2xf32>) : vector<2xf32>
    %5 = llvm.mlir.constant(dense<-5.000000e-01> : vector<2xf32>) : vector<2xf32>
    %6 = llvm.mlir.constant(dense<4.166662e-02> : vector<2xf32>) : vector<2xf32>
    %7 = llvm.mlir.constant(dense<-1.3886675e-03> : vector<2xf32>) : vector<2xf32>
    %8 = llvm.mlir.constant(dense<2.438292e-05> : vector<2xf32>) : vector<2xf32>
    %9 = llvm.mlir.constant(dense<0> : vector<2xi32>) : vector<2xi32>
    %10 = llvm.mlir.constant(dense<1> : vector<2xi32>) : vector<2xi32>
    %11 = llvm.mlir.constant(dense<-1.6666655e-01> : vector<2xf32>) : vector<2xf32>
    %12 = llvm.mlir.constant(dense<8.3321575e-03> : vector<2xf32>) : vector<2xf32>
    %13 = llvm.mlir.constant(dense<-1.9514785e-04> : vector<2xf32>) : vector<2xf32>
    %14 = llvm.mlir.constant(dense<8.705515695504166e-10> : vector<2xf64>) : vector<2xf64>
    %15 = llvm.mlir.constant(dense<-1.5707963276654482e+00> : vector<2xf64>) : vector<2xf64>
    %16 = llvm.mlir.constant(dense<6.755399441055744e+15> : vector<2xf64>) : vector<2xf64>
    %17 = llvm.mlir.constant(dense<6.366197723675814e-01> : vector<2xf64>) : vector<2xf64>
    %18 = llvm.mlir.constant(0 : i64) : i64
    %19 = llvm.mlir.constant(1 : i64) : i64
    %20 = llvm.mlir.constant(2 : i64) : i64
    %21 = llvm.fpext %arg0 : vector<2xf32> to vector<2xf64>
    %22 = llvm.fmul %21, %17 : vector<2xf64>
    %23 = llvm.fadd %22, %16 : vector<2xf64>
    %24 = llvm.fsub %23, %16 : vector<2xf64>
    %25 = llvm.bitcast %23 : vector<2xf64> to vector<2xi64>
    %26 = llvm.fmul %24, %15 : vector<2xf64>
    %27 = llvm.fadd %26, %21 : vector<2xf64>
    %28 = llvm.fmul %24, %14 : vector<2xf64>
    %29 = llvm.fadd %28, %27 : vector<2xf64>
    %30 = llvm.trunc %25 : vector<2xi64> to vector<2xi32>
    %31 = llvm.fptrunc %29 : vector<2xf64> to vector<2xf32>
    %32 = llvm.fmul %31, %31 : vector<2xf32>
    %33 = llvm.fmul %31, %32 : vector<2xf32>
    %34 = llvm.fmul %13, %32 : vector<2xf32>
    %35 = llvm.fadd %34, %12 : vector<2xf32>
    %36 = llvm.fmul %35, %32 : vector<2xf32>
    %37 = llvm.fadd %36, %11 : vector<2xf32>
    %38 = llvm.fmul %33, %37 : vector<2xf32>
    %39 = llvm.fadd %38, %31 : vector<2xf32>
    %40 = llvm.and %30, %10 : vector<2xi32>
    %41 = llvm.icmp "eq" %40, %9 : vector<2xi32>
    %42 = llvm.fmul %8, %32 : vector<2xf32>
    %43 = llvm.fadd %42, %7 : vector<2xf32>
    %44 = llvm.fmul %43, %32 : vector<2xf32>
    %45 = llvm.fadd %44, %6 : vector<2xf32>
    %46 = llvm.fmul %45, %32 : vector<2xf32>
    %47 = llvm.fadd %46, %5 : vector<2xf32>
    %48 = llvm.fmul %47, %32 : vector<2xf32>
    %49 = llvm.fadd %48, %4 : vector<2xf32>
    %50 = llvm.select %41, %39, %49 : vector<2xi1>, vector<2xf32>
    %51 = llvm.and %30, %3 : vector<2xi32>
    %52 = llvm.shl %51, %2 : vector<2xi32>
    %53 = llvm.bitcast %50 : vector<2xf32> to vector<2xi32>
    %54 = llvm.xor %53, %52 : vector<2xi32>
    %55 = llvm.bitcast %54 : vector<2xi32> to vector<2xf32>
    %56 = llvm.fcmp "oeq" %arg0, %1 : vector<2xf32>
    %57 = llvm.select %56, %arg0, %55 : vector<2xi1>, vector<2xf32>
    %58 = llvm.intr.fabs(%arg0) : (vector<2xf32>) -> vector<2xf32>
    %59 = llvm.fcmp "ogt" %58, %0 : vector<2xf32>
    %60 = "llvm.intr.vector.reduce.or"(%59) : (vector<2xi1>) -> i1
    llvm.cond_br %60, ^bb1, ^bb4
  ^bb1:
    llvm.br ^bb2(%18, %arg0 : i64, vector<2xf32>)
  ^bb2(%arg1: i64, %arg2: vector<2xf32>):
    %61 = llvm.extractelement %arg0[%arg1 : i64] : vector<2xf32>
    %62 = llvm.fpext %61 : f32 to f64
    %63 = llvm.intr.sin(%62) : (f64) -> f64
    %64 = llvm.fptrunc %63 : f64 to f32
    %65 = llvm.insertelement %64, %arg2[%arg1 : i64] : vector<2xf32>
    %66 = llvm.add %arg1, %19 : i64
    %67 = llvm.icmp "slt" %66, %20 : i64
    llvm.cond_br %67, ^bb2(%66, %65 : i64, vector<2xf32>), ^bb3(%65 : vector<2xf32>)
  ^bb3(%arg3: vector<2xf32>):
    %68 = llvm.select %59, %arg3, %57 : vector<2xi1>, vector<2xf32>
    llvm.br ^bb5(%68 : vector<2xf32>)
  ^bb4:
    llvm.br ^bb5(%57 : vector<2xf32>)
  ^bb5(%arg4: vector<2xf32>):
    llvm.return %arg4 : vector<2xf32>
  }
}
