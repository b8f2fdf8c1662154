// RUN: hloopt --fast-math=nsz,reassoc --canonicalize=only=sum_into_contraction %s | filecheck %s

// What is added to a contraction that starts from zero is its start.
func.func @main(%arg0: f32, %arg1: f32) -> f32 {
  %0 = vector.from_elements %arg0, %arg1, %arg1, %arg0 : vector<4xf32>
  %1 = arith.constant 0.000000e+00 : f32
  %2 = arith.constant dense<[1.000000e+00, 0.000000e+00, 0.000000e+00, 0.000000e+00]> : vector<4xf32>
  %3 = vector.contract {indexing_maps = [affine_map<(d0) -> (d0)>, affine_map<(d0) -> (d0)>, affine_map<(d0) -> ()>], iterator_types = ["reduction"]} %0, %2, %1 : vector<4xf32>, vector<4xf32> into f32
  %4 = arith.addf %3, %arg1 : f32
  return %4 : f32
}

// CHECK: func.func @main
// CHECK-NEXT:   %0 = arith.constant dense<[1.000000e+00, 0.000000e+00, 0.000000e+00, 0.000000e+00]> : vector<4xf32>
// CHECK-NEXT:   %1 = vector.from_elements %arg0, %arg1, %arg1, %arg0 : vector<4xf32>
// CHECK-NEXT:   %2 = vector.contract {indexing_maps = [affine_map<(d0) -> (d0)>, affine_map<(d0) -> (d0)>, affine_map<(d0) -> ()>], iterator_types = ["reduction"]} %1, %0, %arg1 : vector<4xf32>, vector<4xf32> into f32
// CHECK-NEXT:   return %2 : f32
// CHECK-NEXT: }
