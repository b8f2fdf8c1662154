// RUN: hloopt --convert-index-to-arith %s | filecheck %s

// CHECK: %0 = arith.constant 3 : index
// CHECK-NEXT: %1 = arith.divui %arg0, %0 : index
// CHECK-NEXT: arith.cmpi slt, %1, %0 : index
func.func @main(%x: index) -> i1 {
  %three = index.constant 3
  %third = index.divu %x, %three
  %small = index.cmp slt(%third, %three)
  return %small : i1
}
