// RUN: hloopt --canonicalize=only=load_of_constant %s | filecheck %s

// Take an element from a constant global.
func.func @main() -> f32 {
  %0 = memref.get_global @k : memref<2xf32>
  %1 = affine.load %0[1] : memref<2xf32>
  return %1 : f32
}
memref.global "private" constant @k : memref<2xf32> = dense<[1.500000e+00, 2.500000e+00]>

// CHECK: func.func @main
// CHECK-NEXT:   %0 = arith.constant 2.500000e+00 : f32
// CHECK-NEXT:   return %0 : f32
// CHECK-NEXT: }
// CHECK-NEXT: memref.global "private" constant @k : memref<2xf32> = dense<[1.500000e+00, 2.500000e+00]>
