// RUN: hloopt --canonicalize=only=elements_from_their_source %s | filecheck %s

// Take the scalars that a vector was made of, or take apart the vector that it repeats.
func.func @main(%arg0: f32, %arg1: f32) -> f32 {
  %0 = vector.from_elements %arg0, %arg1, %arg1, %arg0 : vector<4xf32>
  %1:4 = vector.to_elements %0 : vector<4xf32>
  return %1#1 : f32
}

// CHECK: func.func @main
// CHECK-NEXT:   return %arg1 : f32
// CHECK-NEXT: }
