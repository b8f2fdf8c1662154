// RUN: hloopt --canonicalize=only=choice_made_before %s | filecheck %s

// The only edge into a block tells something of the value that chose it.
func.func @main(%arg0: i1, %arg1: i32, %arg2: f32, %arg3: f32) -> f32 {
  cf.cond_br %arg0, ^bb1, ^bb2(%arg3 : f32)
^bb1:
  cf.cond_br %arg0, ^bb2(%arg2 : f32), ^bb2(%arg3 : f32)
^bb2(%arg4: f32):
  return %arg4 : f32
}

// CHECK: func.func @main
// CHECK-NEXT:   %0 = arith.constant true
// CHECK-NEXT:   cf.cond_br %arg0, ^bb1, ^bb2(%arg3 : f32)
// CHECK-NEXT: ^bb1:
// CHECK-NEXT:   cf.cond_br %0, ^bb2(%arg2 : f32), ^bb2(%arg3 : f32)
// CHECK-NEXT: ^bb2(%arg4: f32):
// CHECK-NEXT:   return %arg4 : f32
// CHECK-NEXT: }
