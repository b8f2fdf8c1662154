// RUN: hloopt %s | hloopt --convert-async-to-parallel | filecheck %s
// RUN: hloopt-run --print %s | filecheck %s --check-prefix=RESULT

// The first two tasks run together, and the third after them.
// CHECK: scf.parallel
// CHECK-NEXT: scf.index_switch
// CHECK-DAG: linalg.fill
// CHECK-DAG: arith.mulf
// CHECK: arith.addf
// CHECK-NOT: async.
// RESULT: ( 3, 12, 0 )
func.func @main(%m: memref<3xf32>) -> memref<3xf32> {
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %three = arith.constant 3.0 : f32
  %filled = async.execute {
    linalg.fill ins(%three : f32) outs(%m : memref<3xf32>)
    async.yield
  }
  %token, %nine = async.execute -> !async.value<f32> {
    %p = arith.mulf %three, %three : f32
    async.yield %p : f32
  }
  %done, %last = async.execute [%filled, %token] (%nine as %x: !async.value<f32>) -> !async.value<f32> {
    %v = memref.load %m[%c1] : memref<3xf32>
    %s = arith.addf %v, %x : f32
    memref.store %s, %m[%c1] : memref<3xf32>
    %z = arith.subf %v, %three : f32
    async.yield %z : f32
  }
  %group = async.create_group %c1 : !async.group
  %rank = async.add_to_group %done, %group : !async.token
  async.await_all %group
  async.await %done : !async.token
  %r = async.await %last : !async.value<f32>
  memref.store %r, %m[%c2] : memref<3xf32>
  return %m : memref<3xf32>
}
