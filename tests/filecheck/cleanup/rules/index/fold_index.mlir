// RUN: hloopt --canonicalize=only=fold_index %s | filecheck %s

// Leave an op on constants to arith's folder.
func.func @main() -> index {
  %0 = arith.constant 3 : index
  %1 = index.mul %0, %0
  return %1 : index
}

// CHECK: func.func @main
// CHECK-NEXT:   %0 = arith.constant 3 : index
// CHECK-NEXT:   %1 = arith.muli %0, %0 : index
// CHECK-NEXT:   return %1 : index
// CHECK-NEXT: }
