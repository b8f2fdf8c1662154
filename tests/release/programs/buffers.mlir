// The transpose of sum(a[i] b[i]) + c. @aligned_alloc has the name of a C function that lowering calls.
module attributes {transform.with_named_sequence} {
  func.func @aligned_alloc(%a: memref<2x4x4xf32>, %b: memref<2x4x4xf32>, %sum: memref<4x4xf32>) {
    linalg.batch_reduce_matmul ins(%a, %b : memref<2x4x4xf32>, memref<2x4x4xf32>) outs(%sum : memref<4x4xf32>)
    return
  }
  func.func @main(%a: memref<2x4x4xf32>, %b: memref<2x4x4xf32>, %c: memref<4x4xf32>) -> memref<4x4xf32> {
    %zero = arith.constant 0.0 : f32
    %sum = memref.alloc() : memref<4x4xf32>
    %result = memref.alloc() : memref<4x4xf32>
    linalg.fill ins(%zero : f32) outs(%sum : memref<4x4xf32>)
    call @aligned_alloc(%a, %b, %sum) : (memref<2x4x4xf32>, memref<2x4x4xf32>, memref<4x4xf32>) -> ()
    linalg.add ins(%sum, %c : memref<4x4xf32>, memref<4x4xf32>) outs(%sum : memref<4x4xf32>)
    linalg.transpose ins(%sum : memref<4x4xf32>) outs(%result : memref<4x4xf32>) permutation = [1, 0]
    memref.dealloc %sum : memref<4x4xf32>
    return %result : memref<4x4xf32>
  }
  transform.named_sequence @schedule(%root: !transform.any_op {transform.readonly}) {
    transform.yield
  }
}
