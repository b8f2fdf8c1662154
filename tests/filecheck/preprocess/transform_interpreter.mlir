// RUN: hloopt --transform-interpreter %s | filecheck %s
// RUN: hloopt --transform-interpreter=entry-point=rows %s | filecheck %s --check-prefix=ROWS
// RUN: hloopt --emit=asm %s | filecheck %s --check-prefix=CODE
// RUN: hloopt-run --print-pipeline %s | filecheck %s --check-prefix=FOUND

// The first attempt fails and is skipped. 100 rows are three tiles and a remainder.
// CHECK: scf.for
// CHECK: linalg.add {hloopt.scheduled = "tiled", wanted} {{.*}} -> tensor<32x8xf32>
// CHECK: }
// CHECK: linalg.add {hloopt.scheduled = "tiled", wanted} {{.*}} -> tensor<4x8xf32>
// CHECK: linalg.mul ins{{.*}} -> tensor<100x8xf32>
// CHECK-NOT: transform.
// ROWS: module {
// ROWS-NOT: scf.for
// CODE: main
// FOUND: --transform-interpreter=optional=1
func.func @main(%x: tensor<100x8xf32>) -> tensor<100x8xf32> {
  %sum = linalg.add {wanted} ins(%x, %x : tensor<100x8xf32>, tensor<100x8xf32>) outs(%x : tensor<100x8xf32>) -> tensor<100x8xf32>
  %product = linalg.mul ins(%sum, %x : tensor<100x8xf32>, tensor<100x8xf32>) outs(%x : tensor<100x8xf32>) -> tensor<100x8xf32>
  return %product : tensor<100x8xf32>
}

module attributes {transform.with_named_sequence} {
  transform.named_sequence @rows(%scope: !transform.any_op {transform.readonly}) -> !transform.any_op {
    %all = transform.structured.match interface{LinalgOp} in %scope : (!transform.any_op) -> !transform.any_op
    %add, %mul = transform.split_handle %all : (!transform.any_op) -> (!transform.any_op, !transform.any_op)
    %first = transform.get_producer_of_operand %mul[0] : (!transform.any_op) -> !transform.any_op
    transform.yield %first : !transform.any_op
  }
  transform.named_sequence @__transform_main(%root: !transform.any_op {transform.readonly}) {
    transform.sequence %root : !transform.any_op failures(suppress) {
    ^bb0(%same: !transform.any_op):
      %none = transform.get_parent_op %same : (!transform.any_op) -> !transform.any_op
    }
    %found = transform.include @rows failures(propagate) (%root) : (!transform.any_op) -> !transform.any_op
    transform.foreach %found : !transform.any_op {
    ^bb0(%one: !transform.any_op):
      %tile, %loop = transform.structured.tile_using_for %one tile_sizes [32] : (!transform.any_op) -> (!transform.any_op, !transform.any_op)
    }
    transform.yield
  }
}
