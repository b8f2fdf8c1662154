// RUN: hloopt --bufferize %s | filecheck %s

// A row that a branch may update stays where it lies, as in a scatter of one element to each row.
// CHECK:     scf.for
// CHECK-NOT: copy
// CHECK:     memref.store
// CHECK-NOT: copy
// CHECK:     return
func.func @main(%x: tensor<9x500xf32>, %p: i1, %at: index, %new: f32) -> tensor<9x500xf32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c9 = arith.constant 9 : index
  %r = scf.for %i = %c0 to %c9 step %c1 iter_args(%whole = %x) -> tensor<9x500xf32> {
    %row = tensor.extract_slice %whole[%i, 0] [1, 500] [1, 1] : tensor<9x500xf32> to tensor<500xf32>
    %0 = scf.if %p -> tensor<500xf32> {
      %1 = tensor.insert %new into %row[%at] : tensor<500xf32>
      scf.yield %1 : tensor<500xf32>
    } else {
      scf.yield %row : tensor<500xf32>
    }
    %2 = tensor.insert_slice %0 into %whole[%i, 0] [1, 500] [1, 1] : tensor<500xf32> into tensor<9x500xf32>
    scf.yield %2 : tensor<9x500xf32>
  }
  return %r : tensor<9x500xf32>
}
