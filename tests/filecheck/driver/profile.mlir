// RUN: hloopt-run --profile %s 2>&1 | filecheck %s
// RUN: hloopt --target=avx2 --default-pass-pipeline %s | filecheck %s --check-prefix=WORK

// A kernel is named by its ops, its shapes and where it comes from.
// CHECK-DAG: matmul{{.*}}: 48x40xf32, 40x32xf32 -> 48x32xf32 at line 8
// CHECK-DAG: exp: 500xf32 -> 500xf32 at model.py:41
func.func @main(%a: tensor<48x40xf32>, %b: tensor<40x32xf32>, %x: tensor<500xf32>) -> (tensor<48x32xf32>, tensor<500xf32>) {
  %c = stablehlo.dot %a, %b : (tensor<48x40xf32>, tensor<40x32xf32>) -> tensor<48x32xf32>
  %y = stablehlo.exponential %x : tensor<500xf32> loc("models/model.py":41:3)
  return %c, %y : tensor<48x32xf32>, tensor<500xf32>
}

// One row is read and one written, whatever the size of the table: 2 * 300 * 4 bytes and the index.
// WORK: hloopt.bytes = 240{{[04]}} : i64, hloopt.flops = 300 : i64
func.func @row(%table: tensor<1000x300xf32>, %at: tensor<i32>) -> tensor<1x300xf32> {
  %zero = stablehlo.constant dense<0> : tensor<i32>
  %row = stablehlo.dynamic_slice %table, %at, %zero, sizes = [1, 300] : (tensor<1000x300xf32>, tensor<i32>, tensor<i32>) -> tensor<1x300xf32>
  %y = stablehlo.tanh %row : tensor<1x300xf32>
  return %y : tensor<1x300xf32>
}
