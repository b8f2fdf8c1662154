// RUN: hloopt --canonicalize=only=blocks_into_function %s | filecheck %s

// A region of several blocks joins a function's, or those of another such region.
func.func @main(%arg0: i1, %arg1: f32, %arg2: f32) -> f32 {
  %0 = scf.execute_region -> f32 {
    cf.cond_br %arg0, ^bb1, ^bb2
  ^bb1:
    scf.yield %arg1 : f32
  ^bb2:
    scf.yield %arg2 : f32
  }
  return %0 : f32
}

// CHECK: func.func @main
// CHECK-NEXT:   cf.cond_br %arg0, ^bb1, ^bb2
// CHECK-NEXT: ^bb1:
// CHECK-NEXT:   cf.br ^bb3(%arg1 : f32)
// CHECK-NEXT: ^bb2:
// CHECK-NEXT:   cf.br ^bb3(%arg2 : f32)
// CHECK-NEXT: ^bb3(%arg3: f32):
// CHECK-NEXT:   return %arg3 : f32
// CHECK-NEXT: }
