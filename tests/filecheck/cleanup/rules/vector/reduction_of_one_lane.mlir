// RUN: hloopt --canonicalize=only=reduction_of_one_lane %s | filecheck %s

// It is that lane, unless a mask may hide it.
func.func @main(%arg0: i32) -> i32 {
  %0 = vector.broadcast %arg0 : i32 to vector<1xi32>
  %1 = vector.reduction <mul>, %0 : vector<1xi32> into i32
  return %1 : i32
}

// CHECK: func.func @main
// CHECK-NEXT:   %0 = vector.broadcast %arg0 : i32 to vector<1xi32>
// CHECK-NEXT:   %1 = vector.extract %0[0] : i32 from vector<1xi32>
// CHECK-NEXT:   return %1 : i32
// CHECK-NEXT: }
