// RUN: hloopt --verify-diagnostics %s

// jaxlib reads more gpu ops than we do, but not linalg, so its complaint would be misleading.
func.func @main(%m: memref<4xf32>, %x: f32) {
  linalg.fill ins(%x : f32) outs(%m : memref<4xf32>)
  // expected-error@+1 {{unknown op 'gpu.printf'}}
  gpu.printf "done"
  return
}
