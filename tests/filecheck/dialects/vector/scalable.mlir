// RUN: hloopt --canonicalize %s | filecheck %s

// A scalable vector may have more lanes than its type shows, so no rule may count them.
// Only a constant_mask means all of them by that number.
// CHECK-LABEL: @lanes
// CHECK: arith.constant dense<true> : vector<[2]xi1>
// CHECK-NEXT: vector.create_mask %0 : vector<[2]xi1>
// CHECK-NEXT: vector.insert %arg0, %arg1[0]
// CHECK-NEXT: vector.insert %arg0, %3[1]
func.func @lanes(%x: f32, %v: vector<[2]xf32>) -> (vector<[2]xi1>, vector<[2]xi1>, vector<[2]xf32>) {
  %two = arith.constant 2 : index
  %0 = vector.create_mask %two : vector<[2]xi1>
  %1 = vector.constant_mask [2] : vector<[2]xi1>
  %2 = vector.insert %x, %v[0] : f32 into vector<[2]xf32>
  %3 = vector.insert %x, %2[1] : f32 into vector<[2]xf32>
  return %0, %1, %3 : vector<[2]xi1>, vector<[2]xi1>, vector<[2]xf32>
}

// CHECK-LABEL: @shapes
// CHECK: vector.outerproduct {{.*}} : vector<[8]xf32>, vector<[4]xf32>
// CHECK: vector.transpose {{.*}} to vector<[4]x[8]xf32>
func.func @shapes(%m: vector<2x[4]xf32>) -> vector<[4]x[16]xf16> {
  %0 = vector.extract %m[1] : vector<[4]xf32> from vector<2x[4]xf32>
  %1 = vector.interleave %0, %0 : vector<[4]xf32> -> vector<[8]xf32>
  %2 = vector.outerproduct %1, %0 : vector<[8]xf32>, vector<[4]xf32>
  %3 = vector.transpose %2, [1, 0] : vector<[8]x[4]xf32> to vector<[4]x[8]xf32>
  %4 = vector.bitcast %3 : vector<[4]x[8]xf32> to vector<[4]x[16]xf16>
  return %4 : vector<[4]x[16]xf16>
}
