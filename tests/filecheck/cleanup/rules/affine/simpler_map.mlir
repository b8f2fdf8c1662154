// RUN: hloopt --canonicalize=only=simpler_map %s | filecheck %s

// Take in maps that divide, minima into a minimum, and digits that are put together again.
func.func @main(%arg0: index) -> index {
  %0 = affine.apply affine_map<(d0) -> (d0 floordiv 4)>(%arg0)
  %1 = affine.min affine_map<(d0, d1) -> (d0 * 4 + d1 mod 4, 9)>(%0, %arg0)
  %2 = affine.min affine_map<(d0) -> (d0 + 1, 7)>(%1)
  return %2 : index
}

// CHECK: func.func @main
// CHECK-NEXT:   %0 = affine.min affine_map<(d0) -> (d0 + 1, 7)>(%arg0)
// CHECK-NEXT:   return %0 : index
// CHECK-NEXT: }
