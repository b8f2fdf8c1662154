// RUN: hloopt --canonicalize=only=constant_elements %s | filecheck %s

// A tensor of constants is a constant.
func.func @main() -> tensor<2xindex> {
  %0 = arith.constant 1 : index
  %1 = tensor.from_elements %0, %0 : tensor<2xindex>
  return %1 : tensor<2xindex>
}

// CHECK: func.func @main
// CHECK-NEXT:   %0 = arith.constant dense<1> : tensor<2xindex>
// CHECK-NEXT:   return %0 : tensor<2xindex>
// CHECK-NEXT: }
