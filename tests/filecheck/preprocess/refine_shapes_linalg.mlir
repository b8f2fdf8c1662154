// RUN: hloopt --refine-shapes=3x8,3 --check %s | filecheck %s
// RUN: hloopt --refine-shapes=3x8,3 %s | filecheck %s --check-prefix=STATIC
// RUN: not hloopt --refine-shapes=3x8,4 %s 2>&1 | filecheck %s --check-prefix=ASSERT
// RUN: not hloopt --refine-shapes=3x9,3 %s 2>&1 | filecheck %s --check-prefix=MISFIT

// Sizes as torch-mlir writes them spread through a call, a loop and a branch.
func.func private @square(%x: tensor<?x?xf32>) -> tensor<?x?xf32> {
  %0 = arith.mulf %x, %x : tensor<?x?xf32>
  return %0 : tensor<?x?xf32>
}

func.func @main(%x: tensor<?x?xf32>, %bias: tensor<?xf32>, %w: tensor<8x8xf32>, %flag: i1) -> tensor<?x2x?xf32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %n = tensor.dim %x, %c0 : tensor<?x?xf32>
  %k = tensor.dim %x, %c1 : tensor<?x?xf32>
  %m = tensor.dim %bias, %c0 : tensor<?xf32>
  %n64 = arith.index_cast %n : index to i64
  %m64 = arith.index_cast %m : index to i64
  %same = arith.cmpi eq, %n64, %m64 : i64
  cf.assert %same, "mismatched size for broadcast"
  %blank = tensor.empty(%n, %k) : tensor<?x?xf32>
  %start = linalg.broadcast ins(%bias : tensor<?xf32>) outs(%blank : tensor<?x?xf32>) dimensions = [1]
  %squares = call @square(%x) : (tensor<?x?xf32>) -> tensor<?x?xf32>
  %product = linalg.matmul ins(%squares, %w : tensor<?x?xf32>, tensor<8x8xf32>) outs(%start : tensor<?x?xf32>) -> tensor<?x?xf32>
  %sum = scf.for %i = %c0 to %c2 step %c1 iter_args(%total = %product) -> tensor<?x?xf32> {
    %next = linalg.add ins(%total, %x : tensor<?x?xf32>, tensor<?x?xf32>) outs(%total : tensor<?x?xf32>) -> tensor<?x?xf32>
    scf.yield %next : tensor<?x?xf32>
  }
  %chosen = scf.if %flag -> tensor<?x?xf32> {
    %0 = math.absf %sum : tensor<?x?xf32>
    scf.yield %0 : tensor<?x?xf32>
  } else {
    scf.yield %x : tensor<?x?xf32>
  }
  %half = arith.divsi %k, %c2 : index
  %heads = tensor.expand_shape %chosen [[0], [1, 2]] output_shape [%n, 2, %half] : tensor<?x?xf32> into tensor<?x2x?xf32>
  return %heads : tensor<?x2x?xf32>
}

// CHECK: func.func @main({{.*}}) -> tensor<3x2x4xf32>
// CHECK-NOT: cf.assert
// CHECK: linalg.matmul {{.*}} -> tensor<3x8xf32>

// STATIC-NOT: ?

// ASSERT: error: 'cf.assert' op fails with these shapes
// ASSERT: note: mismatched size for broadcast

// MISFIT: error: 'linalg.matmul' op needs dimension 0 of operand 1 to be 9, not 8
