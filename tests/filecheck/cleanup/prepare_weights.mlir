// RUN: hloopt --bind=0,1,3 --prepare-weights %s | filecheck %s
// RUN: hloopt --target=avx2 --bind=0,1,3 --preprocess --pack %s | filecheck %s --check-prefix=PACK
// RUN: hloopt --prepare-weights %s | filecheck %s --check-prefix=PLAIN
// RUN: not hloopt --bind=4 %s 2>&1 | filecheck %s --check-prefix=RANGE

// The exponential is done once. The widening and the broadcast would be larger than their weights.
func.func @main(%w: tensor<128x256xf32>, %narrow: tensor<256xi8>, %x: tensor<2x128xf32>,
                %unused: tensor<4xf32>) -> tensor<2x256xf32> {
  %0 = stablehlo.exponential %w : tensor<128x256xf32>
  %1 = stablehlo.dot %x, %0 : (tensor<2x128xf32>, tensor<128x256xf32>) -> tensor<2x256xf32>
  %2 = stablehlo.convert %narrow : (tensor<256xi8>) -> tensor<256xf32>
  %3 = stablehlo.broadcast_in_dim %2, dims = [1] : (tensor<256xf32>) -> tensor<2x256xf32>
  %4 = stablehlo.multiply %1, %3 : tensor<2x256xf32>
  return %4 : tensor<2x256xf32>
}

// CHECK:      @main(%arg0: tensor<2x128xf32>, %arg1: tensor<256xi8> {hloopt.bound}, %arg2: tensor<128x256xf32> {hloopt.bound})
// CHECK-SAME: hloopt.bound = array<i64: 0, 1, 3>, hloopt.kept = array<i64: 1>, hloopt.prepare = @main_prepare
// CHECK-NEXT:   stablehlo.dot %arg0, %arg2
// CHECK-NEXT:   stablehlo.convert %arg1
// CHECK-NEXT:   stablehlo.broadcast_in_dim
// CHECK:      @main_prepare(%arg0: tensor<128x256xf32>, %arg1: tensor<256xi8>, %arg2: tensor<4xf32>)
// CHECK-NEXT:   stablehlo.exponential %arg0
// CHECK-NEXT:   return

// Only the packed form is kept, though two rows would not pay for packing at each call.
// PACK:       @main(%arg0: tensor<2x128xf32>, %arg1: tensor<256xi8> {hloopt.bound}, %arg2: tensor<8x128x32xf32> {hloopt.bound})
// PACK-NOT:     linalg.pack
// PACK:       @main_prepare
// PACK:         math.exp
// PACK:         linalg.pack

// PLAIN-NOT:  @main_prepare
// RANGE:      has no argument 4
