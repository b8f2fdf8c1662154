// RUN: hloopt --transpose-scanned-columns %s | filecheck %s

// The argument is transposed. The carried array changes, so it is not.
// CHECK:      %[[COPY:.*]] = stablehlo.transpose %arg0, dims = [1, 0]
// CHECK-NEXT: stablehlo.while
// CHECK:        %[[ROW:.*]] = stablehlo.dynamic_slice %[[COPY]], {{.*}}, sizes = [1, 100]
// CHECK-NEXT:   stablehlo.reshape %[[ROW]] : (tensor<1x100xf32>) -> tensor<100x1xf32>
// CHECK-NEXT:   stablehlo.dynamic_slice {{.*}}, sizes = [100, 1]
func.func @main(%x: tensor<100x50xf32>, %y: tensor<100x50xf32>) -> tensor<100x50xf32> {
  %zero = stablehlo.constant dense<0> : tensor<i32>
  %one = stablehlo.constant dense<1> : tensor<i32>
  %n = stablehlo.constant dense<50> : tensor<i32>
  %r:2 = stablehlo.while(%i = %zero, %z = %y) : tensor<i32>, tensor<100x50xf32>
  cond {
    %0 = stablehlo.compare LT, %i, %n : (tensor<i32>, tensor<i32>) -> tensor<i1>
    stablehlo.return %0 : tensor<i1>
  } do {
    %0 = stablehlo.dynamic_slice %x, %zero, %i, sizes = [100, 1] : (tensor<100x50xf32>, tensor<i32>, tensor<i32>) -> tensor<100x1xf32>
    %1 = stablehlo.dynamic_slice %z, %zero, %i, sizes = [100, 1] : (tensor<100x50xf32>, tensor<i32>, tensor<i32>) -> tensor<100x1xf32>
    %2 = stablehlo.add %0, %1 : tensor<100x1xf32>
    %3 = stablehlo.add %i, %one : tensor<i32>
    %4 = stablehlo.dynamic_update_slice %z, %2, %zero, %3 : (tensor<100x50xf32>, tensor<100x1xf32>, tensor<i32>, tensor<i32>) -> tensor<100x50xf32>
    stablehlo.return %3, %4 : tensor<i32>, tensor<100x50xf32>
  }
  return %r#1 : tensor<100x50xf32>
}
