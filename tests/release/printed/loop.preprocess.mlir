module attributes {hloopt.target = {cores = 4 : i64, cpu = "generic", features = "", triple = "x86_64-unknown-linux-gnu"}} {
  func.func @main(%arg0: tensor<4x2xf32>) -> tensor<4x2xf32> attributes {hloopt.flops = 12 : i64, hloopt.signature = (tensor<4x2xf32>) -> tensor<4x2xf32>} {
    %0 = arith.constant 0 : i8
    %1 = arith.constant 0 : i32
    %2 = arith.constant 3 : i32
    %3 = arith.constant 1 : i32
    %4 = tensor.empty() : tensor<i32>
    %5 = linalg.fill ins(%1 : i32) outs(%4 : tensor<i32>) -> tensor<i32>
    %6:2 = scf.while (%arg1 = %5, %arg2 = %arg0) : (tensor<i32>, tensor<4x2xf32>) -> (tensor<i32>, tensor<4x2xf32>) {
      %7 = tensor.empty() : tensor<i8>
      %8 = linalg.generic {indexing_maps = [affine_map<() -> ()>, affine_map<() -> ()>], iterator_types = []} ins(%arg1 : tensor<i32>) outs(%7 : tensor<i8>) {
      ^bb0(%arg3: i32, %arg4: i8):
        %9 = arith.cmpi slt, %arg3, %2 : i32
        %10 = arith.extui %9 : i1 to i8
        linalg.yield %10 : i8
      } -> tensor<i8>
      %11 = tensor.extract %8[] : tensor<i8>
      %12 = arith.cmpi ne, %11, %0 : i8
      scf.condition(%12) %arg1, %arg2 : tensor<i32>, tensor<4x2xf32>
    } do {
    ^bb0(%arg5: tensor<i32>, %arg6: tensor<4x2xf32>):
      %13 = tensor.extract %arg5[] : tensor<i32>
      %14 = arith.maxsi %13, %1 : i32
      %15 = arith.minsi %14, %2 : i32
      %16 = arith.index_cast %15 : i32 to index
      %17 = tensor.extract_slice %arg6[%16, 0] [1, 2] [1, 1] : tensor<4x2xf32> to tensor<1x2xf32>
      %18 = linalg.generic {indexing_maps = [affine_map<(d0) -> ()>, affine_map<(d0) -> (0, d0)>], iterator_types = ["parallel"]} ins(%arg5 : tensor<i32>) outs(%17 : tensor<1x2xf32>) {
      ^bb0(%arg7: i32, %arg8: f32):
        %19 = linalg.index 0 : index
        %20 = arith.maxsi %arg7, %1 : i32
        %21 = arith.minsi %20, %2 : i32
        %22 = arith.index_cast %21 : i32 to index
        %23 = tensor.extract %arg6[%22, %19] : tensor<4x2xf32>
        %24 = math.sin %23 : f32
        linalg.yield %24 : f32
      } -> tensor<1x2xf32>
      %25 = tensor.insert_slice %18 into %arg6[%16, 0] [1, 2] [1, 1] : tensor<1x2xf32> into tensor<4x2xf32>
      %26 = linalg.generic {indexing_maps = [affine_map<() -> ()>, affine_map<() -> ()>], iterator_types = []} ins(%arg5 : tensor<i32>) outs(%4 : tensor<i32>) {
      ^bb0(%arg9: i32, %arg10: i32):
        %27 = arith.addi %arg9, %3 : i32
        linalg.yield %27 : i32
      } -> tensor<i32>
      scf.yield %26, %25 : tensor<i32>, tensor<4x2xf32>
    }
    return %6#1 : tensor<4x2xf32>
  }
}
