// RUN: hloopt --target=avx2 --math-expand-ops --math-expand-ops %s | filecheck %s

// CHECK-LABEL: func.func @each_function_is_generated_once
// CHECK-NEXT: func.call @exp_8xf32_0(%arg0)
// CHECK-NEXT: func.call @exp_8xf32_0(%0)
// CHECK-NEXT: math.acosh
// CHECK-NEXT: func.call @sin_f64_0(%arg1)
// CHECK: func.func private @exp_8xf32_0({{.*}} attributes {hloopt.inline}
// CHECK: math.fma
// CHECK: func.func private @sin_f64_0(
// CHECK: scf.if
// CHECK-NEXT: math.sin %arg0 {hloopt.libm}
// CHECK-NOT: func.func
func.func @each_function_is_generated_once(%x: vector<8xf32>, %y: f64) -> (vector<8xf32>, f64) {
  %0 = math.exp %x : vector<8xf32>
  %1 = math.exp %0 : vector<8xf32>
  %2 = math.acosh %1 : vector<8xf32>
  %3 = math.sin %y : f64
  return %2, %3 : vector<8xf32>, f64
}
