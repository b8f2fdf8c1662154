// RUN: hloopt --convert-tm-tensor-to-loops --split-input-file --verify-diagnostics %s | filecheck %s

// CHECK: scf.for
// CHECK: arith.addf
// CHECK-NOT: tm_tensor
func.func @running_sum(%x: tensor<7xf32>, %last: tensor<f32>) -> tensor<7xf32> {
  %r:2 = tm_tensor.scan dimension(0) inclusive(true)
      ins(%x : tensor<7xf32>) outs(%x, %last : tensor<7xf32>, tensor<f32>) {
  ^bb0(%a: f32, %b: f32):
    %sum = arith.addf %a, %b : f32
    tm_tensor.yield %sum : f32
  } -> tensor<7xf32>, tensor<f32>
  return %r#0 : tensor<7xf32>
}

// -----

func.func @on_a_buffer(%x: memref<7xf32>) {
  // expected-error@+1 {{can be compiled only on tensors}}
  tm_tensor.sort dimension(0) outs(%x : memref<7xf32>) {
  ^bb0(%a: f32, %b: f32):
    %ordered = arith.cmpf ole, %a, %b : f32
    tm_tensor.yield %ordered : i1
  }
  return
}
