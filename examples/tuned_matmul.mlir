// A layer, relu(x @ w), with a schedule. tuned_matmul.sh times it beside the default.
!op = !transform.any_op

module attributes {transform.with_named_sequence} {
  func.func @main(%x: tensor<384x512xf32>, %w: tensor<512x512xf32>) -> tensor<384x512xf32> {
    %zero = arith.constant 0.0 : f32
    %empty = tensor.empty() : tensor<384x512xf32>
    %zeros = linalg.fill ins(%zero : f32) outs(%empty : tensor<384x512xf32>) -> tensor<384x512xf32>
    %product = linalg.matmul ins(%x, %w : tensor<384x512xf32>, tensor<512x512xf32>)
      outs(%zeros : tensor<384x512xf32>) -> tensor<384x512xf32>
    %relu = linalg.map ins(%product : tensor<384x512xf32>) outs(%empty : tensor<384x512xf32>)
      (%element: f32, %old: f32) {
        %larger = arith.maximumf %element, %zero : f32
        linalg.yield %larger : f32
      }
    return %relu : tensor<384x512xf32>
  }

  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    // Each thread takes 32 columns at a time, and applies the ReLU while they are in its cache.
    %relu = transform.structured.match ops{["linalg.map"]} in %root : (!op) -> !op
    %tile, %threads = transform.structured.fuse %relu tile_sizes [0, 32] {use_forall} : (!op) -> (!op, !op)

    // Copy those columns of w together, since every row of x reads them.
    %matmul = transform.structured.match ops{["linalg.matmul"]} in %threads : (!op) -> !op
    %padded, %pads, %copies = transform.structured.pad %matmul {nofold_flags = [0, 1, 0]} : (!op) -> (!op, !op, !op)
    transform.yield
  }
}
