// interleaves and compression
func.func @main(%t: tensor<3x5xf32>, %m: memref<9xf32>, %on: tensor<5xi32>) -> (tensor<3x5xf32>, f32) {
  %i0 = index.constant 0
  %i1 = index.constant 1
  %i2 = index.constant 2
  %zero = arith.constant 0.0 : f32
  %none = arith.constant 0 : i32
  %nones = arith.constant dense<0> : vector<5xi32>
  %v = vector.transfer_read %t[%i0, %i0], %zero : tensor<3x5xf32>, vector<3x5xf32>
  %k = vector.transfer_read %on[%i0], %none : tensor<5xi32>, vector<5xi32>
  %mask = arith.cmpi sge, %k, %nones : vector<5xi32>
  %row = vector.extract %v[1] : vector<5xf32> from vector<3x5xf32>
  %spread = vector.expandload %m[%i2], %mask, %row : memref<9xf32>, vector<5xi1>, vector<5xf32> into vector<5xf32>
  vector.compressstore %m[%i0], %mask, %row : memref<9xf32>, vector<5xi1>, vector<5xf32>
  %wide = vector.broadcast %spread : vector<5xf32> to vector<3x5xf32>
  %both = vector.interleave %v, %wide : vector<3x5xf32> -> vector<3x10xf32>
  %even, %odd = vector.deinterleave %both : vector<3x10xf32> -> vector<3x5xf32>
  %rest = arith.subf %even, %odd : vector<3x5xf32>
  %r = vector.transfer_write %rest, %t[%i0, %i0] : vector<3x5xf32>, tensor<3x5xf32>
  %second = memref.load %m[%i1] : memref<9xf32>
  return %r, %second : tensor<3x5xf32>, f32
}
