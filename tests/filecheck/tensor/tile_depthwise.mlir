// RUN: hloopt --target=avx2 --preprocess --tile-depthwise --cleanup %s | filecheck %s
// RUN: hloopt --target=avx2 --preprocess --pad-in-place --cleanup %s | filecheck %s --check-prefix=PAD
// RUN: hloopt --target=avx2 --preprocess --bufferize --vectorize-depthwise %s | filecheck %s --check-prefix=VECTOR

// Each tile computes its own 16 channels of the image, inside a border of zeros.
// CHECK-NOT:  math.tanh
// CHECK:      scf.forall
// CHECK:        bufferization.alloc_tensor() : tensor<1x202x16xf32>
// CHECK:        math.tanh
// CHECK:        linalg.fill
// CHECK:        arith.mulf

// PAD:        %[[PADDED:.*]] = bufferization.alloc_tensor() : tensor<1x202x512xf32>
// PAD-NEXT:   %[[INSIDE:.*]] = tensor.extract_slice %[[PADDED]][0, 1, 0] [1, 200, 512]
// PAD-NEXT:   linalg.generic {{.*}} outs(%[[INSIDE]] :
// PAD:          math.tanh
// PAD-NOT:    scf.if

// Three weights and ten pixels serve eight results.
// VECTOR-COUNT-13: vector.load
// VECTOR-NOT:      vector.load
// VECTOR-COUNT-8:  vector.store
func.func @main(%x: tensor<1x200x512xf32>, %w: tensor<3x1x512xf32>) -> tensor<1x200x512xf32> {
  %0 = stablehlo.tanh %x : tensor<1x200x512xf32>
  %1 = stablehlo.convolution(%0, %w) dim_numbers = [b, 0, f]x[0, i, o]->[b, 0, f], window = {pad = [[1, 1]]} {batch_group_count = 1 : i64, feature_group_count = 512 : i64} : (tensor<1x200x512xf32>, tensor<3x1x512xf32>) -> tensor<1x200x512xf32>
  return %1 : tensor<1x200x512xf32>
}
