// RUN: hloopt --target=avx2 --prefetch-panels %s | filecheck %s

// Panels that were packed before the call lie end to end.
// CHECK-LABEL: @packed_before
// CHECK:         %[[NEXT:.*]] = memref.reinterpret_cast {{.*}} sizes: [1024, 16], strides: [16, 1]
// CHECK-NEXT:    "xsmm.gemm"(%arg0, %{{.*}}, %arg2, %[[NEXT]]) <{prefetch}>
func.func @packed_before(%a: memref<49x1024xf32>, %w: memref<32x1024x16xf32>, %c: memref<49x16xf32>, %i: index) {
  %b = memref.subview %w[%i, 0, 0] [1, 1024, 16] [1, 1, 1] : memref<32x1024x16xf32> to memref<1024x16xf32, strided<[16, 1], offset: ?>>
  "xsmm.gemm"(%a, %b, %c) : (memref<49x1024xf32>, memref<1024x16xf32, strided<[16, 1], offset: ?>>, memref<49x16xf32>) -> ()
  return
}
