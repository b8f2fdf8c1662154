// RUN: hloopt --split-input-file --verify-diagnostics %s

func.func @no_kernel(%a: memref<4x4xi16>, %c: memref<4x4xf32>) {
  // expected-error @+1 {{multiplies only i8 into i32, i16 into i32}}
  "xsmm.gemm"(%a, %a, %c) : (memref<4x4xi16>, memref<4x4xi16>, memref<4x4xf32>) -> ()
  return
}

// -----

func.func @not_in_pairs(%a: memref<4x4xi16>, %c: memref<4x4xi32>) {
  // expected-error @+1 {{has operands whose sizes do not agree}}
  "xsmm.gemm"(%a, %a, %c) : (memref<4x4xi16>, memref<4x4xi16>, memref<4x4xi32>) -> ()
  return
}

// -----

func.func @nothing_to_prefetch(%a: memref<4x4xf32>) {
  // expected-error @+1 {{cannot take 3 operands}}
  "xsmm.gemm"(%a, %a, %a) <{prefetch}> : (memref<4x4xf32>, memref<4x4xf32>, memref<4x4xf32>) -> ()
  return
}
