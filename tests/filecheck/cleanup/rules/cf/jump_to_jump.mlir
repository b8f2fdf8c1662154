// RUN: hloopt --canonicalize=only=jump_to_jump %s | filecheck %s

// Go past a block that only jumps on.
func.func @main(%arg0: i1, %arg1: i32, %arg2: f32, %arg3: f32) -> f32 {
  cf.cond_br %arg0, ^bb1(%arg2 : f32), ^bb2(%arg3 : f32)
^bb1(%arg4: f32):
  cf.br ^bb2(%arg4 : f32)
^bb2(%arg5: f32):
  return %arg5 : f32
}

// CHECK: func.func @main
// CHECK-NEXT:   cf.cond_br %arg0, ^bb1(%arg2 : f32), ^bb1(%arg3 : f32)
// CHECK-NEXT: ^bb1(%arg4: f32):
// CHECK-NEXT:   return %arg4 : f32
// CHECK-NEXT: }
