// RUN: hloopt --canonicalize %s | filecheck %s
// RUN: not hloopt --convert-stablehlo-to-linalg %s 2>&1 | filecheck %s --check-prefix=RUNNING
// RUN: not hloopt-run --interpret %s 2>&1 | filecheck %s --check-prefix=RUNNING

// StableHLO's verifier allows this, but its specification gives it no meaning.
// CHECK: stablehlo.reduce
// RUNNING: 'stablehlo.reduce' op cannot be run: StableHLO defines it only for scalar initial values
!row = tensor<3xf32>
func.func @main() -> !row {
  %x = stablehlo.constant dense<1.0> : tensor<2x3xf32>
  %start = stablehlo.constant dense<[1.0, 2.0, 3.0]> : !row
  %0 = stablehlo.reduce(%x init: %start) across dimensions = [0] : (tensor<2x3xf32>, !row) -> !row
  reducer(%a: !row, %b: !row) {
    %sum = stablehlo.add %a, %b : !row
    stablehlo.return %sum : !row
  }
  return %0 : !row
}
