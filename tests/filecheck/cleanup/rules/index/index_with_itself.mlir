// RUN: hloopt --canonicalize=only=index_with_itself %s | filecheck %s

// The larger of an index and itself is that index, and so on.
func.func @main(%arg0: index) -> index {
  %0 = index.maxs %arg0, %arg0
  return %0 : index
}

// CHECK: func.func @main
// CHECK-NEXT:   return %arg0 : index
// CHECK-NEXT: }
