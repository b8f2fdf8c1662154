// RUN: hloopt --canonicalize=only=needless_deallocs %s | filecheck %s

// Leave out the buffers that are never freed, and those that are listed twice.
func.func @main(%arg0: memref<6xf32>) -> i1 {
  %0 = arith.constant 0 : index
  %1 = arith.constant false
  %2 = bufferization.dealloc (%arg0 : memref<6xf32>) if (%1) retain (%arg0 : memref<6xf32>)
  return %2 : i1
}

// CHECK: func.func @main
// CHECK-NEXT:   %0 = arith.constant false
// CHECK-NEXT:   return %0 : i1
// CHECK-NEXT: }
