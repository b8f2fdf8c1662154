// RUN: hloopt --one-shot-bufferize %s | filecheck %s
// RUN: hloopt --one-shot-bufferize --explain %s 2>&1 | filecheck %s --check-prefix=WHY

// CHECK-LABEL: @updated_under_a_branch
// CHECK: scf.for
// CHECK-NEXT: scf.if
// CHECK-NEXT: memref.store %arg2, %arg4
// CHECK-NOT: linalg.copy
// CHECK: return
func.func @updated_under_a_branch(%x: tensor<99xf32>, %p: i1, %v: f32, %n: index) -> tensor<99xf32> {
  %r = scf.for %i = %n to %n step %n iter_args(%t = %x) -> tensor<99xf32> {
    %next = scf.if %p -> tensor<99xf32> {
      %u = tensor.insert %v into %t[%i] : tensor<99xf32>
      scf.yield %u : tensor<99xf32>
    } else {
      scf.yield %t : tensor<99xf32>
    }
    scf.yield %next : tensor<99xf32>
  }
  return %r : tensor<99xf32>
}

// CHECK-LABEL: @old_value_read_later
// CHECK: scf.for
// CHECK: linalg.copy
// CHECK-NEXT: memref.store
// WHY: copy in a loop: 1 time
// WHY-NEXT: branches.mlir:32:10: tensor.insert, copies tensor<99xf32> because the old value is still needed at {{.*}}branches.mlir:33:12
func.func @old_value_read_later(%x: tensor<99xf32>, %v: f32, %n: index) -> tensor<99xf32> {
  %r:2 = scf.for %i = %n to %n step %n iter_args(%t = %x, %w = %v) -> (tensor<99xf32>, f32) {
    // The update comes first.
    %u = tensor.insert %w into %t[%i] : tensor<99xf32>
    %old = tensor.extract %t[%n] : tensor<99xf32>
    scf.yield %u, %old : tensor<99xf32>, f32
  }
  return %r#0 : tensor<99xf32>
}
