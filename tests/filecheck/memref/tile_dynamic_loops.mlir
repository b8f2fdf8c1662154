// RUN: hloopt --tile-dynamic-loops %s | filecheck %s

// CHECK-LABEL: @dynamic_batch
// CHECK: cf.assert
// CHECK: d0 floordiv 32
// CHECK: scf.forall
// CHECK: linalg.matmul ins({{.*}} : memref<32x64xf32, {{.*}}>, memref<64x64xf32>)
// CHECK: scf.for {{%}}
// CHECK: linalg.matmul ins({{.*}} : memref<4x64xf32,
// CHECK: scf.for {{%}}
// CHECK: linalg.matmul ins({{.*}} : memref<1x64xf32,
func.func @dynamic_batch(%a: memref<?x64xf32>, %b: memref<64x64xf32>, %c: memref<?x64xf32>) {
  linalg.matmul ins(%a, %b : memref<?x64xf32>, memref<64x64xf32>) outs(%c : memref<?x64xf32>)
  return
}

// CHECK-LABEL: @a_sum_stays_on_one_thread
// CHECK-NOT: scf.forall
// CHECK: linalg.dot ins({{.*}} : memref<1xf32,
func.func @a_sum_stays_on_one_thread(%a: memref<?xf32>, %c: memref<f32>) {
  linalg.dot ins(%a, %a : memref<?xf32>, memref<?xf32>) outs(%c : memref<f32>)
  return
}

// CHECK-LABEL: @dynamic_strides
// CHECK: scf.forall {{.*}} in (4)
// CHECK: scf.for {{%}}
// CHECK: linalg.generic {{.*}} ins({{.*}} : memref<64xf32, strided<[1], offset: ?>>)
func.func @dynamic_strides(%a: memref<4x?xf32>, %b: memref<4x?xf32>) {
  linalg.copy ins(%a : memref<4x?xf32>) outs(%b : memref<4x?xf32>)
  return
}

// CHECK-LABEL: @no_static_stride
// CHECK-NEXT: linalg.copy
func.func @no_static_stride(%a: memref<?xf32, strided<[?]>>, %b: memref<?xf32>) {
  linalg.copy ins(%a : memref<?xf32, strided<[?]>>) outs(%b : memref<?xf32>)
  return
}
