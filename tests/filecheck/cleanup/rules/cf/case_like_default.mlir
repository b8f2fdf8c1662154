// RUN: hloopt --canonicalize=only=case_like_default %s | filecheck %s

// Drop the cases that do what the default does.
func.func @main(%arg0: i1, %arg1: i32, %arg2: f32, %arg3: f32) -> f32 {
  cf.switch %arg1 : i32, [
    default: ^bb1(%arg2 : f32),
    1: ^bb1(%arg2 : f32),
    2: ^bb1(%arg3 : f32)
  ]
^bb1(%arg4: f32):
  return %arg4 : f32
}

// CHECK: func.func @main
// CHECK-NEXT:   cf.switch %arg1 : i32, [
// CHECK-NEXT:     default: ^bb1(%arg2 : f32),
// CHECK-NEXT:     2: ^bb1(%arg3 : f32)
// CHECK-NEXT:   ]
// CHECK-NEXT: ^bb1(%arg4: f32):
// CHECK-NEXT:   return %arg4 : f32
// CHECK-NEXT: }
