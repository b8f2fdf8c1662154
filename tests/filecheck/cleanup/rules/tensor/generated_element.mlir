// RUN: hloopt --canonicalize=only=generated_element %s | filecheck %s

// Compute only the element that is used.
func.func @main() -> index {
  %0 = arith.constant 1 : index
  %1 = tensor.generate {
  ^bb0(%arg0: index):
    %2 = arith.addi %arg0, %arg0 : index
    tensor.yield %2 : index
  } : tensor<4xindex>
  %3 = tensor.extract %1[%0] : tensor<4xindex>
  return %3 : index
}

// CHECK: func.func @main
// CHECK-NEXT:   %0 = arith.constant 1 : index
// CHECK-NEXT:   %1 = arith.addi %0, %0 : index
// CHECK-NEXT:   return %1 : index
// CHECK-NEXT: }
