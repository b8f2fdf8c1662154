// RUN: hloopt --target=avx2 --preprocess --bufferize --define-cpu-kernels %s | filecheck %s

// The caller allocates the workspace. Both axes share their butterflies.
// CHECK-LABEL: func.func @main
// CHECK: memref.alloc
// CHECK: call @fft_0({{.*}}, memref<?xf32>) -> ()
// CHECK-NEXT: memref.dealloc
// CHECK-LABEL: func.func private @fft_0
// CHECK-COUNT-2: scf.parallel
// CHECK: func.func private @butterflies_0
// CHECK: vector.fma {{.*}} : vector<8xf32>
// CHECK-NOT: func.func private @butterflies
func.func @main(%z: tensor<256x256xf32>) -> tensor<256x129xcomplex<f32>> {
  %0 = stablehlo.fft %z, type = RFFT, length = [256, 256] : (tensor<256x256xf32>) -> tensor<256x129xcomplex<f32>>
  return %0 : tensor<256x129xcomplex<f32>>
}
