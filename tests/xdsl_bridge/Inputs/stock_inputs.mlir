// Programs that xDSL's own parser reads, with something for each of its passes to do.

func.func private @unused()
func.func private @scaled(%x: i32, %k: i32) -> i32 {
  %y = arith.muli %x, %k : i32
  func.return %y : i32
}
func.func @main(%x: i32, %f: f32, %g: f64, %n: index, %c: i1) -> (i32, f32, f64) {
  %zero = arith.constant 0 : i32
  %two = arith.constant 2 : i32
  %four = arith.addi %two, %two : i32
  %same = arith.addi %x, %zero : i32
  %a = arith.subi %same, %four : i32
  %b = arith.subi %same, %four : i32
  %dead = arith.xori %a, %b : i32
  %sum = arith.addi %a, %b {pin_to_constants = [1 : i32]} : i32
  %called = func.call @scaled(%sum, %two) : (i32, i32) -> i32
  %p = arith.mulf %f, %f : f32
  %q = arith.addf %p, %f : f32
  %e = math.exp %g {terms = 3 : i64} : f64
  %r = scf.if %c -> (f32) {
    %s = arith.subf %q, %f : f32
    scf.yield %s : f32
  } else {
    %s = arith.subf %q, %f : f32
    %t = arith.negf %s : f32
    scf.yield %t : f32
  }
  func.return %called, %r, %e : i32, f32, f64
}

// -----

func.func @main(%m: memref<8x8xf32>, %f: f32, %n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c4 = arith.constant 4 : index
  %c8 = arith.constant 8 : index
  scf.for %i = %c0 to %c2 step %c1 {
    %shifted = arith.addi %i, %c2 : index
    %invariant = arith.mulf %f, %f : f32
    memref.store %invariant, %m[%shifted, %c0] : memref<8x8xf32>
  }
  scf.for %i = %c0 to %c8 step %c2 {
    scf.for %j = %c0 to %c4 step %c1 {
      memref.store %f, %m[%c1, %c1] : memref<8x8xf32>
    }
  }
  "scf.parallel"(%c0, %c0, %c8, %c8, %c1, %c1) <{operandSegmentSizes = array<i32: 2, 2, 2, 0>}> ({
  ^entry(%i: index, %j: index):
    %old = memref.load %m[%i, %j] : memref<8x8xf32>
    memref.store %old, %m[%j, %i] : memref<8x8xf32>
    scf.reduce
  }) : (index, index, index, index, index, index) -> ()
  func.return
}

// -----

func.func @main(%m: memref<8xf32>, %n: index) -> index {
  "affine.for"() <{lowerBoundMap = affine_map<() -> (0)>, upperBoundMap = affine_map<() -> (8)>,
                   step = 1 : index, operandSegmentSizes = array<i32: 0, 0, 0>}> ({
  ^entry(%i: index):
    %x = "affine.load"(%m, %i) <{map = affine_map<(d0) -> (d0)>}> : (memref<8xf32>, index) -> f32
    "affine.store"(%x, %m, %i) <{map = affine_map<(d0) -> (d0)>}> : (f32, memref<8xf32>, index) -> ()
    "affine.yield"() : () -> ()
  }) : () -> ()
  %k = affine.apply affine_map<(d0) -> (d0 * 2 + 1)> (%n)
  func.return %k : index
}

// -----

#all = affine_map<(d0, d1) -> (d0, d1)>
func.func @main(%a: memref<4x4xf64>, %b: memref<4x4xf64>, %c: memref<4x4xf64>, %f: f64) {
  linalg.fill ins(%f : f64) outs(%c : memref<4x4xf64>)
  linalg.add ins(%a, %b : memref<4x4xf64>, memref<4x4xf64>) outs(%c : memref<4x4xf64>)
  linalg.matmul ins(%a, %b : memref<4x4xf64>, memref<4x4xf64>) outs(%c : memref<4x4xf64>)
  linalg.generic {indexing_maps = [#all, #all], iterator_types = ["parallel", "parallel"]}
      ins(%a : memref<4x4xf64>) outs(%b : memref<4x4xf64>) {
  ^entry(%x: f64, %y: f64):
    %z = arith.addf %x, %y : f64
    linalg.yield %z : f64
  }
  func.return
}

// -----

func.func @main(%a: tensor<4xf32>, %b: tensor<4xf32>) -> (tensor<4xf32>, tensor<4xf32>) {
  %e = tensor.empty() : tensor<4xf32>
  %k = arith.constant dense<2.0> : tensor<4xf32>
  %p = linalg.mul ins(%a, %k : tensor<4xf32>, tensor<4xf32>) outs(%e : tensor<4xf32>) -> tensor<4xf32>
  %s = linalg.add ins(%p, %b : tensor<4xf32>, tensor<4xf32>) outs(%e : tensor<4xf32>) -> tensor<4xf32>
  %t = arith.subf %a, %b : tensor<4xf32>
  func.return %s, %t : tensor<4xf32>, tensor<4xf32>
}

// -----

"memref.global"() <{sym_name = "table", type = memref<2xi32>, sym_visibility = "private",
                    initial_value = dense<[1, 2]> : tensor<2xi32>}> : () -> ()
func.func @main(%m: memref<8xf32>, %i: index, %x: i32) -> (f32, i32) {
  %table = memref.get_global @table : memref<2xi32>
  %entry = memref.load %table[%i] : memref<2xi32>
  %v = vector.load %m[%i] : memref<8xf32>, vector<4xf32>
  %w = vector.fma %v, %v, %v : vector<4xf32>
  vector.store %w, %m[%i] : memref<8xf32>, vector<4xf32>
  %first = vector.extract %w[0] : f32 from vector<4xf32>
  %there = builtin.unrealized_conversion_cast %x : i32 to i64
  %back = builtin.unrealized_conversion_cast %there : i64 to i32
  %sum = arith.addi %back, %entry : i32
  func.return %first, %sum : f32, i32
}

// -----

ml_program.global private @weights(dense<[1.0, 2.0]> : tensor<2xf32>) : tensor<2xf32>
func.func @main(%x: f32, %m: memref<4xf32>, %i: index) -> f32 {
  %slot = memref.alloc() : memref<4xf32>
  %kept = memref.alloca() : memref<f32>
  memref.store %x, %slot[%i] : memref<4xf32>
  memref.store %x, %kept[] : memref<f32>
  %y = memref.load %kept[] : memref<f32>
  "memref.copy"(%slot, %m) : (memref<4xf32>, memref<4xf32>) -> ()
  memref.dealloc %slot : memref<4xf32>
  func.return %y : f32
}
