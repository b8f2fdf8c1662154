// RUN: hloopt --split-input-file --verify-diagnostics %s | filecheck %s

// CHECK-LABEL: func.func @one_spelling
// CHECK: stablehlo.transpose {{.*}} -> tensor<2x!quant.uniform<i8:f32, 5.000000e-01:16>>
!long = tensor<2x!quant.uniform<i8<-128:127>:f32, 0x3FE0000000000000:0x10>>
!short = tensor<2x!quant.uniform<i8:f32, 0.5:16>>
func.func @one_spelling(%x: !short) -> !short {
  %0 = stablehlo.transpose %x, dims = [0] : (!short) -> !long
  return %0 : !long
}

// -----

// expected-error@+1 {{must rise, within 0:255}}
!q = !quant.uniform<u8<0:256>:f32, 0.5>

// -----

// expected-error@+1 {{needs positive scales}}
!q = !quant.uniform<i8:f32, 0.0>

// -----

// expected-error@+1 {{each scale as a float}}
!q = !quant.uniform<i8:f32, 2>

// -----

// expected-error@+1 {{stores 1 to 32 bits}}
!q = !quant.uniform<i64:f32, 0.5>

// -----

// expected-error@+1 {{must express a floating-point type}}
!q = !quant.uniform<i8:i32, 0.5>

// -----

// expected-error@+1 {{scales in braces}}
!q = !quant.uniform<i8:f32:0, 0.5>

// -----

!a = tensor<2x2x!quant.uniform<u8:f32, 0.5:-1>>
!b = tensor<2x2xf32>
func.func @f(%x: !a) {
  // expected-error@+1 {{zero points within the storage range}}
  %0 = stablehlo.uniform_dequantize %x : (!a) -> !b
  return
}

// -----

!a = tensor<2x2x!quant.uniform<i5:f32, 0.5>>
!b = tensor<2x2xf32>
func.func @f(%x: !a) {
  // expected-error@+1 {{a storage type iN or uN}}
  %0 = stablehlo.uniform_dequantize %x : (!a) -> !b
  return
}

// -----

!a = tensor<2x2x!quant.uniform<i8:f32:0, {0.5, 0.25}>>
!b = tensor<2x2x!quant.uniform<i8:f32:0, {0.5, 0.25}>>
func.func @f(%x: !a) {
  // expected-error@+1 {{quantized per tensor}}
  %0 = stablehlo.tanh %x : (!a) -> !b
  return
}

// -----

!a = tensor<2x2x!quant.uniform<i8:f32, 0.5>>
!b = tensor<4x!quant.uniform<i8:f32, 0.25>>
func.func @f(%x: !a) {
  // expected-error@+1 {{the same scales and zero points}}
  %0 = stablehlo.reshape %x : (!a) -> !b
  return
}

// -----

!a = tensor<2x2x!quant.uniform<i8:f32:0, {0.5, 0.25}>>
!b = tensor<2x2x!quant.uniform<i8:f32:0, {0.5, 0.25}>>
func.func @f(%x: !a) {
  // expected-error@+1 {{to move with its data}}
  %0 = stablehlo.transpose %x, dims = [1, 0] : (!a) -> !b
  return
}

// -----

!a = tensor<2x2x!quant.uniform<i8:f32:1, {0.5, 0.25}>>
!b = tensor<2x2x1x!quant.uniform<i8:f32:0, {0.5, 0.25}>>
func.func @f(%x: !a) {
  // expected-error@+1 {{to move with its data}}
  %0 = stablehlo.reshape %x : (!a) -> !b
  return
}

// -----

!a = tensor<2x!quant.uniform<i8:f32:0, {0.5, 0.25}>>
!b = tensor<2x2x!quant.uniform<i8:f32:0, {0.5, 0.25}>>
func.func @f(%x: !a) {
  // expected-error@+1 {{to move with its data}}
  %0 = stablehlo.broadcast_in_dim %x, dims = [1] : (!a) -> !b
  return
}

// -----

!a = tensor<2x2x!quant.uniform<i8:f32:0, {0.5, 0.25}>>
!b = tensor<2x2x!quant.uniform<i8:f32, 0.5>>
!c = tensor<2x2x!quant.uniform<i8:f32:1, {0.5, 0.25}>>
func.func @f(%x: !a, %y: !b) {
  // expected-error@+1 {{one quantized dimension throughout}}
  %0 = stablehlo.add %x, %y : (!a, !b) -> !c
  return
}

// -----

!a = tensor<2x2xf32>
!b = tensor<2x2x!quant.uniform<i8:f32, 0.5>>
!c = tensor<2x2x!quant.uniform<i8:f32, 0.5>>
func.func @f(%x: !a, %y: !b) {
  // expected-error@+1 {{rhs to be quantized alone}}
  %0 = stablehlo.dot_general %x, %y, contracting_dims = [1] x [0] : (!a, !b) -> !c
  return
}

// -----

!a = tensor<2x2xf32>
!b = tensor<2x2x!quant.uniform<i8:f32, 0.5:1>>
!c = tensor<2x2xf32>
func.func @f(%x: !a, %y: !b) {
  // expected-error@+1 {{zero points of 0 in rhs}}
  %0 = stablehlo.dot_general %x, %y, contracting_dims = [1] x [0] : (!a, !b) -> !c
  return
}

// -----

!a = tensor<2x2xf32>
!b = tensor<2x2x!quant.uniform<i8:f32:0, {0.5, 0.25}>>
!c = tensor<2x2xf32>
func.func @f(%x: !a, %y: !b) {
  // expected-error@+1 {{that it does not contract}}
  %0 = stablehlo.dot_general %x, %y, contracting_dims = [1] x [0] : (!a, !b) -> !c
  return
}

// -----

!a = tensor<2x2xf32>
!b = tensor<2x2x!quant.uniform<i8:f64, 0.5>>
!c = tensor<2x2xf32>
func.func @f(%x: !a, %y: !b) {
  // expected-error@+1 {{one expressed type throughout}}
  %0 = stablehlo.dot_general %x, %y, contracting_dims = [1] x [0] : (!a, !b) -> !c
  return
}

// -----

!a = tensor<2x2x!quant.uniform<i8:f32, 0.5>>
!b = tensor<2x2x!quant.uniform<i4:f32, 0.5>>
!c = tensor<2x2x!quant.uniform<i8:f32, 0.5>>
func.func @f(%x: !a, %y: !b) {
  // expected-error@+1 {{one storage type for lhs and rhs}}
  %0 = stablehlo.dot_general %x, %y, contracting_dims = [1] x [0] : (!a, !b) -> !c
  return
}

// -----

!a = tensor<2x2xf32>
!b = tensor<2x2x!quant.uniform<i8:f32:0, {0.5, 0.25}>>
!c = tensor<2x2xf32>
func.func @f(%x: !a, %y: !b) {
  // expected-error@+1 {{the output features as its quantized dimension}}
  %0 = stablehlo.convolution(%x, %y) dim_numbers = [b, f]x[i, o]->[b, f], window = {} {batch_group_count = 1 : i64, feature_group_count = 1 : i64} : (!a, !b) -> !c
  return
}
