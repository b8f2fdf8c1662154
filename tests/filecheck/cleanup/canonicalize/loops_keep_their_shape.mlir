// RUN: hloopt --cleanup %s | filecheck %s

// CHECK-LABEL: @one_iteration
// CHECK: scf.forall (%arg1) in (1)
// CHECK-NEXT: scf.for {{.*}} step %1 {
// CHECK-NEXT: vector.print %arg0
func.func @one_iteration(%x: f32) -> f32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  scf.forall (%j) in (1) {
    %0:2 = scf.for %i = %c0 to %c1 step %c1 iter_args(%same = %x, %idle = %x) -> (f32, f32) {
      vector.print %same : f32
      %1 = arith.addf %idle, %same : f32
      scf.yield %same, %1 : f32, f32
    }
  }
  return %x : f32
}
