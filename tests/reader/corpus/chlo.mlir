!f = tensor<f32>
!v = tensor<4xf32>
!n = tensor<4xi32>
!m = tensor<2x4xf32>
!z = tensor<4xcomplex<f32>>
func.func @chlo(%z: !z, %x: !v, %k: !n, %m: !m, %s: !f, %p: tensor<4xi1>, %w: tensor<3x4x5xf32>, %g: tensor<3xi32>) {
  %1 = chlo.acos %x : !v -> !v
  %2 = chlo.acosh %x : !v -> !v
  %3 = chlo.asin %x : !v -> !v
  %4 = chlo._asin_acos_kernel %z : !z -> !z
  %5 = chlo.asinh %x : !v -> !v
  %6 = chlo.atan %x : !v -> !v
  %7 = chlo.atanh %x : !v -> !v
  %8 = chlo.bessel_i1e %x : !v -> !v
  %9 = chlo.conj %x : !v -> !v
  %10 = chlo.cosh %x : !v -> !v
  %11 = chlo.sinh %x : !v -> !v
  %12 = chlo.square %x : !v -> !v
  %13 = chlo.tan %x : !v -> !v
  %14 = chlo.digamma %x : !v -> !v
  %15 = chlo.erf %x : !v -> !v
  %16 = chlo.erf_inv %x : !v -> !v
  %17 = chlo.erfc %x : !v -> !v
  %18 = chlo.lgamma %x : !v -> !v
  %19 = chlo.is_inf %x : !v -> tensor<4xi1>
  %20 = chlo.is_neg_inf %x : !v -> tensor<4xi1>
  %21 = chlo.is_pos_inf %x : !v -> tensor<4xi1>
  %22 = chlo.next_after %x, %1 : !v, !v -> !v
  %23 = chlo.polygamma %x, %1 : !v, !v -> !v
  %24 = chlo.zeta %x, %1 : !v, !v -> !v
  %26 = chlo.broadcast_add %m, %x : (!m, !v) -> !m
  %27 = chlo.broadcast_atan2 %m, %x : (!m, !v) -> !m
  %28 = chlo.broadcast_divide %m, %x : (!m, !v) -> !m
  %29 = chlo.broadcast_maximum %m, %x : (!m, !v) -> !m
  %30 = chlo.broadcast_minimum %m, %x : (!m, !v) -> !m
  %31 = chlo.broadcast_multiply %m, %x : (!m, !v) -> !m
  %32 = chlo.broadcast_power %m, %x : (!m, !v) -> !m
  %33 = chlo.broadcast_remainder %m, %x : (!m, !v) -> !m
  %34 = chlo.broadcast_subtract %m, %x : (!m, !v) -> !m
  %35 = chlo.broadcast_next_after %m, %x : (!m, !v) -> !m
  %36 = chlo.broadcast_polygamma %m, %x : (!m, !v) -> !m
  %37 = chlo.broadcast_zeta %m, %x : (!m, !v) -> !m
  %38 = chlo.broadcast_and %k, %k : (!n, !n) -> !n
  %39 = chlo.broadcast_or %k, %k : (!n, !n) -> !n
  %40 = chlo.broadcast_xor %k, %k : (!n, !n) -> !n
  %41 = chlo.broadcast_shift_left %k, %k : (!n, !n) -> !n
  %42 = chlo.broadcast_shift_right_arithmetic %k, %k : (!n, !n) -> !n
  %43 = chlo.broadcast_shift_right_logical %k, %k : (!n, !n) -> !n
  %44 = chlo.broadcast_complex %x, %m {broadcast_dimensions = array<i64: 1>} : (!v, !m) -> tensor<2x4xcomplex<f32>>
  %45 = chlo.broadcast_compare %m, %s {comparison_direction = #chlo<comparison_direction GT>} : (!m, !f) -> tensor<2x4xi1>
  %46 = chlo.broadcast_select %p, %m, %s : (tensor<4xi1>, !m, !f) -> !m
  %47 = chlo.constant dense<1.5> : !v
  %48 = "chlo.constant_like"(%x) <{value = 2.0 : f32}> : (!v) -> !v
  %49 = "chlo.ragged_dot"(%m, %w, %g) <{ragged_dot_dimension_numbers = #chlo.ragged_dot<lhs_contracting_dimensions = [1], rhs_contracting_dimensions = [1], lhs_ragged_dimensions = [0], rhs_group_dimensions = [0]>}> : (!m, tensor<3x4x5xf32>, tensor<3xi32>) -> tensor<2x5xf32>
  %values, %indices = chlo.top_k(%m, k = 3) : !m -> (tensor<2x3xf32>, tensor<2x3xi32>)
  %sums:2 = chlo.scan(%x) inits (%s) dimension=0 attributes {is_reverse = true} {
  ^bb0(%item: !f, %carry: !f):
    %sum = stablehlo.add %item, %carry : !f
    stablehlo.return %sum, %sum : !f, !f
  } : (!v, !f) -> (!v, !f)
  return
}
