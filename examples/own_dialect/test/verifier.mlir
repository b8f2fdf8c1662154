// RUN: %poly-opt --verify-diagnostics %s

func.func @empty(%x: tensor<4xf32>) {
  // expected-error @+1 {{a polynomial needs a coefficient}}
  %a = poly.eval %x, [] : tensor<4xf32> -> tensor<4xf32>
  return
}
