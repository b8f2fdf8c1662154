// RUN: hloopt --canonicalize=only=selection_of_constants %s | filecheck %s

// Choose lane by lane.
func.func @main() -> i32 {
  %0 = arith.constant dense<[true, false]> : vector<2xi1>
  %1 = arith.constant dense<[1, 2]> : vector<2xi32>
  %2 = arith.constant dense<7> : vector<2xi32>
  %3 = arith.select %0, %1, %2 : vector<2xi1>, vector<2xi32>
  %4 = vector.reduction <add>, %3 : vector<2xi32> into i32
  return %4 : i32
}

// CHECK: func.func @main
// CHECK-NEXT:   %0 = arith.constant dense<[1, 7]> : vector<2xi32>
// CHECK-NEXT:   %1 = vector.reduction <add>, %0 : vector<2xi32> into i32
// CHECK-NEXT:   return %1 : i32
// CHECK-NEXT: }
