// p(x) + p(x), where p(x) = 2x^2 + 3x + 4.
func.func @main(%x: tensor<2x4xf32>) -> tensor<2x4xf32> {
  %a = poly.eval %x, [2.0, 3.0, 4.0] : tensor<2x4xf32> -> tensor<2x4xf32>
  %b = poly.eval %x, [2.0, 3.0, 4.0] : tensor<2x4xf32> -> tensor<2x4xf32>
  %sum = stablehlo.add %a, %b : tensor<2x4xf32>
  return %sum : tensor<2x4xf32>
}
