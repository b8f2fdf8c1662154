"""Random chains of slices, reshapes, pads and moves give NumPy's answers after --canonicalize."""

import itertools
import math
import random

import numpy as np
import pytest

import hloopt


def spell(shape):
    return f"tensor<{''.join(f'{size}x' for size in shape)}f32>"


def listed(items):
    return f"[{', '.join(map(str, items))}]"


class Chain:
    """Its sizes are static, constant operands, or hidden behind the argument `%zero`."""

    def __init__(self, seed, hidden=True):
        self.random, self.names = random.Random(seed), (f"%v{i}" for i in itertools.count())
        self.lines, self.hidden = ["%s = arith.constant 0.5 : f32"], hidden
        self.start = np.arange(24, dtype=np.float32).reshape(2, 3, 4)
        self.results = [self.chain() for _ in range(6)]
        names, shapes, self.expected = zip(*self.results)
        types = ", ".join(map(spell, shapes))
        self.text = "\n".join(
            [
                f"func.func @main(%x: tensor<2x3x4xf32>, %zero: index) -> ({types}) {{",
                *self.lines,
                f"return {', '.join(names)} : {types}\n}}",
            ]
        )

    def chain(self):
        self.name, self.shape, self.array = "%x", [2, 3, 4], self.start
        steps = [self.cast, self.expand, self.collapse] * 3 + [self.slice, self.pad, self.move] * 2
        steps += [self.insert, self.concat, self.fill, self.pack]
        for step in self.random.choices(self.random.sample(steps, 5), k=5):
            if self.array.size < 2000 and 0 < self.array.ndim < 6:
                step()
        self.become(f"tensor.cast {self.typed} to", self.array.shape, self.array)
        return self.name, self.shape, self.array

    @property
    def typed(self):
        return f"{self.name} : {spell(self.shape)}"

    def emit(self, text):
        self.lines.append(f"{(name := next(self.names))} = {text}")
        return name

    def become(self, text, shape, array):
        self.name, self.shape, self.array = self.emit(f"{text} {spell(shape)}"), list(shape), array

    def operand(self, number):
        name = self.emit(f"arith.constant {number} : index")
        hide = self.hidden and self.random.random() < 0.4
        return self.emit(f"arith.addi {name}, %zero : index") if hide else name

    def mixed(self, numbers):
        return [n if self.random.random() < 0.7 else self.operand(n) for n in numbers]

    @staticmethod
    def static(items):
        return ["?" if isinstance(item, str) else item for item in items]

    def empty(self, numbers, shape):
        operands = ", ".join(self.operand(n) for n, size in zip(numbers, shape) if size == "?")
        return self.emit(f"tensor.empty({operands}) : {spell(shape)}")

    def cast(self):
        shape = [self.random.choice([size, size, "?"]) for size in self.array.shape]
        self.become(f"tensor.cast {self.typed} to", shape, self.array)

    def expand(self):
        groups, numbers, sizes = [], [], []
        for size, typed in zip(self.array.shape, self.shape):
            factor = self.random.choice([n for n in range(1, size + 1) if size % n == 0])
            parts = self.random.choice([[size], [factor, size // factor]])
            groups.append(list(range(len(sizes), len(sizes) + len(parts))))
            numbers += parts
            if typed == "?":
                parts = [*self.mixed(parts[:-1]), self.operand(parts[-1])]
            sizes += parts
        text = f"tensor.expand_shape {self.name} {groups} output_shape {listed(sizes)}"
        array = self.array.reshape(numbers)
        self.become(f"{text} : {spell(self.shape)} into", self.static(sizes), array)

    def collapse(self):
        groups = [[0]]
        for dim in range(1, self.array.ndim):
            groups += [[]] * (self.random.random() < 0.5)
            groups[-1] = [*groups[-1], dim]
        numbers = [math.prod(self.array.shape[dim] for dim in group) for group in groups]
        shape = ["?" if "?" in [self.shape[d] for d in g] else n for g, n in zip(groups, numbers)]
        text = f"tensor.collapse_shape {self.name} {groups} : {spell(self.shape)} into"
        self.become(text, shape, self.array.reshape(numbers))

    def window(self):
        choose = self.random.choice
        cuts = [
            slice(choose([0, 0, size // 2]), size, choose([1, 1, 2])) for size in self.array.shape
        ]
        sizes = self.mixed(self.array[tuple(cuts)].shape)
        lists = self.mixed([c.start for c in cuts]), sizes, self.mixed([c.step for c in cuts])
        return tuple(cuts), " ".join(map(listed, lists)), self.static(sizes)

    def slice(self):
        cuts, window, shape = self.window()
        array = self.array[cuts]
        if 1 in shape and len(shape) > 1 and self.random.random() < 0.5:
            array = array.squeeze(dim := shape.index(1))
            del shape[dim]
        self.become(
            f"tensor.extract_slice {self.name}{window} : {spell(self.shape)} to", shape, array
        )

    def insert(self):
        cuts, window, shape = self.window()
        types = spell(self.shape), spell(shape)
        part = self.emit(f"tensor.extract_slice {self.name}{window} : {' to '.join(types)}")
        part, array = self.emit(f"arith.negf {part} : {spell(shape)}"), self.array.copy()
        array[cuts] *= -1
        text = f"tensor.insert_slice {part} into {self.name}{window} : {spell(shape)} into"
        self.become(text, self.shape, array)

    def pad(self):
        edges = [[self.random.choice([0, 0, 1]) for _ in self.shape] for _ in "lh"]
        low, high = map(self.mixed, edges)
        shape = [
            "?" if "?" in self.static(sizes) else sum(sizes) for sizes in zip(low, self.shape, high)
        ]
        indices = ", ".join(f"%i{dim}: index" for dim in range(len(shape)))
        text = f"tensor.pad {self.name} low{listed(low)} high{listed(high)}"
        text += f" {{ ^bb0({indices}): tensor.yield %s : f32 }} : {spell(self.shape)} to"
        self.become(text, shape, np.pad(self.array, list(zip(*edges)), constant_values=0.5))

    def concat(self):
        first, type_ = self.shape[0], spell(self.shape)
        text = f"tensor.concat dim(0) {self.name}, {self.name} : ({type_}, {type_}) ->"
        shape = ["?" if first == "?" else 2 * first, *self.shape[1:]]
        self.become(text, shape, np.concatenate([self.array] * 2))

    def move(self):
        rank = self.array.ndim
        if self.random.random() < 0.6:
            order = self.random.sample(range(rank), rank)
            kind, detail = "transpose", f"permutation = {order}"
            shape, array = [self.shape[dim] for dim in order], self.array.transpose(order)
        else:
            dim = self.random.randint(0, rank)
            kind, detail = "broadcast", f"dimensions = [{dim}]"
            shape = [*self.shape[:dim], 2, *self.shape[dim:]]
            array = np.stack([self.array] * 2, dim)
        dest = self.empty(array.shape, shape)
        name = self.emit(f"linalg.{kind} ins({self.typed}) outs({dest} : {spell(shape)}) {detail}")
        self.name, self.shape, self.array = name, shape, array

    def fill(self):
        text = f"linalg.fill ins(%s : f32) outs({self.typed}) ->"
        self.become(text, self.shape, np.full_like(self.array, 0.5))

    def pack(self):
        *rest, last = self.array.shape
        plain, tiling = spell(self.array.shape), f"inner_dims_pos = [{len(rest)}] inner_tiles = [2]"
        packed = spell([*rest, -(-last // 2), 2])
        blank = self.emit(f"tensor.empty() : {packed}")
        whole = self.emit(f"tensor.cast {self.typed} to {plain}")
        padding = "padding_value(%s : f32)"
        tiles = self.emit(
            f"linalg.pack {whole} {padding} {tiling} into {blank} : {plain} -> {packed}"
        )
        text = f"linalg.unpack {tiles} {tiling} into {whole} : {packed} ->"
        self.become(text, self.array.shape, self.array)


def assert_right(chain, text):
    for found, expected in zip(hloopt.compile(text)(chain.start, np.int64(0)), chain.expected):
        np.testing.assert_array_equal(found, expected, strict=True)


@pytest.mark.parametrize("seed", range(3))
def test_the_answers_stay(seed, mlir_opt):
    chain = Chain(seed)
    once = hloopt.optimize(chain.text, "--canonicalize")
    assert hloopt.optimize(once, "--canonicalize") == once
    mlir_opt(once)
    assert_right(chain, once)


def test_a_slice_with_a_dynamic_stride_is_copied_to_be_collapsed():
    text = """func.func @main(%x: tensor<4x3xf32>, %step: index) -> tensor<6xf32> {
      %0 = tensor.extract_slice %x[0, 0] [2, 3] [%step, 1] : tensor<4x3xf32> to tensor<2x3xf32>
      %1 = tensor.collapse_shape %0 [[0, 1]] : tensor<2x3xf32> into tensor<6xf32>
      return %1 : tensor<6xf32>
    }"""
    x = np.arange(12, dtype=np.float32).reshape(4, 3)
    np.testing.assert_array_equal(hloopt.compile(text)(x, np.int64(2))[0], x[::2].ravel())


@pytest.mark.parametrize("seed", range(10))
def test_sizes_that_are_all_known_become_static(seed):
    assert "?" not in hloopt.optimize(Chain(seed, hidden=False).text, "--refine-shapes")
