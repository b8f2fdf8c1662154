// RUN: hloopt --target=avx2 --preprocess --tile-attention --canonicalize %s | filecheck %s

// CHECK-LABEL: @strips
// CHECK-NOT:   512x512
// CHECK:       scf.forall (%{{.*}}) in (8)
// CHECK:       scf.for {{.*}} -> (tensor<64x16xf32>)
// CHECK:       math.exp
// CHECK-NOT:   512x512
func.func @strips(%q: tensor<512x16xf32>, %k: tensor<16x512xf32>, %v: tensor<512x16xf32>)
    -> tensor<512x16xf32> {
  %0 = stablehlo.dot %q, %k : (tensor<512x16xf32>, tensor<16x512xf32>) -> tensor<512x512xf32>
  %1 = stablehlo.exponential %0 : tensor<512x512xf32>
  %2 = stablehlo.dot %1, %v : (tensor<512x512xf32>, tensor<512x16xf32>) -> tensor<512x16xf32>
  return %2 : tensor<512x16xf32>
}

// CHECK-LABEL: @weights_are_returned
// CHECK-NOT:   scf.forall
func.func @weights_are_returned(%q: tensor<512x16xf32>, %k: tensor<16x512xf32>, %v: tensor<512x16xf32>)
    -> (tensor<512x16xf32>, tensor<512x512xf32>) {
  %0 = stablehlo.dot %q, %k : (tensor<512x16xf32>, tensor<16x512xf32>) -> tensor<512x512xf32>
  %1 = stablehlo.exponential %0 : tensor<512x512xf32>
  %2 = stablehlo.dot %1, %v : (tensor<512x512xf32>, tensor<512x16xf32>) -> tensor<512x16xf32>
  return %2, %1 : tensor<512x16xf32>, tensor<512x512xf32>
}
