// RUN: hloopt --split-concatenated-dots --check %s | filecheck %s
// RUN: hloopt --preprocess --tensor --bufferize --memref --lowering --check %s 2>&1 | filecheck %s --check-prefix=RUNS

// RUNS: check: the same answers

// The pieces lie along a free axis, behind a transpose: the small results are joined instead.
func.func @keys(%q: tensor<2x1x64xf32>, %cache: tensor<2x131x64xf32>, %new: tensor<2x1x64xf32>)
    -> tensor<2x1x132xf32> {
  %0 = stablehlo.concatenate %cache, %new, dim = 1
      : (tensor<2x131x64xf32>, tensor<2x1x64xf32>) -> tensor<2x132x64xf32>
  %1 = stablehlo.transpose %0, dims = [0, 2, 1] : (tensor<2x132x64xf32>) -> tensor<2x64x132xf32>
  %2 = stablehlo.dot_general %q, %1, batching_dims = [0] x [0], contracting_dims = [2] x [1]
      : (tensor<2x1x64xf32>, tensor<2x64x132xf32>) -> tensor<2x1x132xf32>
  return %2 : tensor<2x1x132xf32>
}
// CHECK-LABEL: @keys
// CHECK-NOT:   concatenate
// CHECK:       dot_general {{.*}} -> tensor<2x1x131xf32>
// CHECK:       dot_general {{.*}} -> tensor<2x1x1xf32>
// CHECK-NEXT:  concatenate {{.*}} dim = 2

// They lie along the sum, which is rounded once.
func.func @values(%p: tensor<1x264xbf16>, %cache: tensor<263x64xbf16>, %new: tensor<1x64xbf16>)
    -> tensor<1x64xbf16> {
  %0 = stablehlo.concatenate %cache, %new, dim = 0
      : (tensor<263x64xbf16>, tensor<1x64xbf16>) -> tensor<264x64xbf16>
  %1 = stablehlo.dot_general %p, %0, contracting_dims = [1] x [0]
      : (tensor<1x264xbf16>, tensor<264x64xbf16>) -> tensor<1x64xbf16>
  return %1 : tensor<1x64xbf16>
}
// CHECK-LABEL: @values
// CHECK-NOT:   concatenate
// CHECK:       stablehlo.add {{.*}} : tensor<1x64xf32>
// CHECK-NEXT:  stablehlo.convert

// The copy is made anyway.
func.func @returned(%p: tensor<1x523xf32>, %cache: tensor<522x64xf32>, %new: tensor<1x64xf32>)
    -> (tensor<1x64xf32>, tensor<523x64xf32>) {
  %0 = stablehlo.concatenate %cache, %new, dim = 0
      : (tensor<522x64xf32>, tensor<1x64xf32>) -> tensor<523x64xf32>
  %1 = stablehlo.dot_general %p, %0, contracting_dims = [1] x [0]
      : (tensor<1x523xf32>, tensor<523x64xf32>) -> tensor<1x64xf32>
  return %1, %0 : tensor<1x64xf32>, tensor<523x64xf32>
}
// CHECK-LABEL: @returned
// CHECK-NEXT:  concatenate
// CHECK-NEXT:  dot_general
// CHECK-NEXT:  return
