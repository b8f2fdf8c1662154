module attributes {hloopt.fast_math = "nsz", hloopt.target = {cores = 4 : i64, cpu = "generic", features = "", triple = "x86_64-unknown-linux-gnu"}} {
  func.func @main(%arg0: tensor<8x16xf32>, %arg1: tensor<16x8xf32>, %arg2: tensor<8xf32>) -> (tensor<8x8xf32>, tensor<8xf32>) {
    %0 = stablehlo.dot_general %arg0, %arg1, contracting_dims = [1] x [0] : (tensor<8x16xf32>, tensor<16x8xf32>) -> tensor<8x8xf32>
    %1:2 = func.call @fused_2(%arg2, %0) : (tensor<8xf32>, tensor<8x8xf32>) -> (tensor<8x8xf32>, tensor<8xf32>)
    return %1#0, %1#1 : tensor<8x8xf32>, tensor<8xf32>
  }
  func.func private @fused_2(%arg0: tensor<8xf32>, %arg1: tensor<8x8xf32>) -> (tensor<8x8xf32>, tensor<8xf32>) attributes {hloopt.fusion = "group"} {
    %0 = stablehlo.constant dense<0.000000e+00> : tensor<8x8xf32>
    %1 = stablehlo.broadcast_in_dim %arg0, dims = [1] : (tensor<8xf32>) -> tensor<8x8xf32>
    %2 = stablehlo.add %arg1, %1 : tensor<8x8xf32>
    %3 = stablehlo.maximum %2, %0 : tensor<8x8xf32>
    %4 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %5 = stablehlo.exponential %3 : tensor<8x8xf32>
    %6 = stablehlo.reduce(%5 init: %4) applies stablehlo.add across dimensions = [1] : (tensor<8x8xf32>, tensor<f32>) -> tensor<8xf32>
    return %3, %6 : tensor<8x8xf32>, tensor<8xf32>
  }
}
