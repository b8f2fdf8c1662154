// RUN: hloopt --update-in-place --preprocess --tensor --bufferize %s | filecheck %s
// RUN: hloopt --preprocess --tensor --bufferize %s | filecheck %s --check-prefix=PLAIN
// RUN: not hloopt --update-in-place=arguments=1 %s 2>&1 | filecheck %s --check-prefix=TYPE
// RUN: not hloopt --update-in-place=arguments=7 %s 2>&1 | filecheck %s --check-prefix=RANGE

// JAX's mark of a donation counts only when asked. Then the row is all that is written.
func.func @main(%rows: tensor<1009x4xf32> {tf.aliasing_output = 0 : i32}, %row: tensor<1x4xf32>,
                %at: tensor<i32>) -> tensor<1009x4xf32> {
  %0 = stablehlo.dynamic_update_slice %rows, %row, %at, %at
      : (tensor<1009x4xf32>, tensor<1x4xf32>, tensor<i32>, tensor<i32>) -> tensor<1009x4xf32>
  return %0 : tensor<1009x4xf32>
}

// CHECK:     hloopt.signature = (memref<1009x4xf32>, tensor<1x4xf32>, tensor<i32>) -> ()
// CHECK-NOT: memref.alloc
// CHECK:     memref.subview %arg0
// PLAIN:     hloopt.signature = (tensor<1009x4xf32>, tensor<1x4xf32>, tensor<i32>) -> tensor<1009x4xf32>
// TYPE:      has no result 0 : i64 of the type of argument 1
// RANGE:     has no argument 7
