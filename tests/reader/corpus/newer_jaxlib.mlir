!v = tensor<4xf32>
sdy.mesh @mesh = <["x"=2]>
func.func @newer_jaxlib(%x: !v, %i: tensor<4xi32>, %root: tensor<1xi32>) {
  %0 = stablehlo.fma %x, %x, %x : !v
  %1 = stablehlo.exp2 %x : !v
  %2 = stablehlo.log2 %x : !v
  %3:2 = chlo.top_k(%x, k = 2, is_stable = false) : !v -> (tensor<2xf32>, tensor<2xi32>)
  %4 = sdy.all_reduce max {"x"} %x out_sharding=<@mesh, [{}]> : !v
  %5 = sdy.reduce_scatter min [{"x"}] %x out_sharding=<@mesh, [{"x"}]> : !v
  %6 = stablehlo.custom_call @tiled(%x) {result_tilings = [[dense<2> : tensor<1xindex>]]} : (!v) -> !v
  %7 = chlo.mulhi %i, %i : tensor<4xi32>, tensor<4xi32> -> tensor<4xi32>
  %8 = "stablehlo.collective_broadcast"(%x, %root) {has_dynamic_root, replica_groups = dense<[[0, 1]]> : tensor<1x2xi64>} : (!v, tensor<1xi32>) -> !v
  return
}
