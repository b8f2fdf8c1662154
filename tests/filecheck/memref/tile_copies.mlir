// RUN: hloopt --target="avx2 cores=2" --tile-copies %s | filecheck %s

// CHECK-LABEL: @large
// CHECK:       scf.forall
// CHECK:       linalg.copy ins({{.*}} : memref<1x64x256xf32, {{.*}}) outs({{.*}} : memref<1x64x256xf32,
func.func @large(%from: memref<1x256x256xf32>, %to: memref<1x256x256xf32>) {
  linalg.copy ins(%from : memref<1x256x256xf32>) outs(%to : memref<1x256x256xf32>)
  return
}

// CHECK-LABEL: @small
// CHECK-NEXT:  linalg.copy
func.func @small(%from: memref<64x64xf32>, %to: memref<64x64xf32>) {
  linalg.copy ins(%from : memref<64x64xf32>) outs(%to : memref<64x64xf32>)
  return
}

// CHECK-LABEL: @prime
// CHECK:       scf.forall (%{{.*}}) in (8)
// CHECK:         linalg.copy ins({{.*}} : memref<126x1013xf32,
// CHECK:       memref.subview %arg0[1008, 0] [1, 1013]
func.func @prime(%from: memref<1009x1013xf32>, %to: memref<1009x1013xf32>) {
  linalg.copy ins(%from : memref<1009x1013xf32>) outs(%to : memref<1009x1013xf32>)
  return
}
