"""Random chains of vector ops, maps and branches keep their answers under --canonicalize."""

import itertools
import math
import random

import numpy as np
import pytest
from without_cleanup import run

import hloopt


def canonical(text):
    once = hloopt.optimize(text, "--canonicalize")
    assert hloopt.optimize(once, "--canonicalize") == once
    return once


def typed(array):
    return f"vector<{'x'.join(map(str, array.shape))}xi32>" if array.ndim else "i32"


class Lanes:
    """Each vector is kept beside the NumPy array that it must equal."""

    def __init__(self, seed, chains):
        self.random, self.lines, self.names = random.Random(seed), [], itertools.count()
        outputs = [self.chain() for _ in range(chains)]
        self.expected = np.concatenate([array.ravel() for _, array in outputs]).astype(np.int32)
        buffer, start = f"memref<{self.expected.size}xi32>", 0
        for name, array in outputs:
            flat = array.reshape(-1)
            kind = "shape_cast" if array.ndim else "broadcast"
            name, _ = self.emit(f"vector.{kind} {name} : {typed(array)} to {typed(flat)}", flat)
            self.lines += [f"%at{start} = arith.constant {start} : index"]
            self.lines += [f"vector.store {name}, %out[%at{start}] : {buffer}, {typed(flat)}"]
            start += flat.size
        head = f"func.func @main(%in: memref<64xi32>, %out: {buffer}) {{"
        self.text = "\n".join([head, *self.lines, "return\n}"])

    def emit(self, op, array):
        self.lines.append(f"%v{(number := next(self.names))} = {op}")
        return f"%v{number}", np.asarray(array)

    def source(self, shape):
        start = self.random.randrange(8)
        flat = np.arange(start, start + math.prod(shape))
        array = flat.reshape(shape)
        if flat.size > 56 or self.random.random() < 0.2:
            value = f"dense<{(-array).tolist()}>" if shape else -start
            return self.emit(f"arith.constant {value} : {typed(array)}", -array)
        at, _ = self.emit(f"arith.constant {start} : index", 0)
        if not shape:
            return self.emit(f"memref.load %in[{at}] : memref<64xi32>", array)
        name, _ = self.emit(f"vector.load %in[{at}] : memref<64xi32>, {typed(flat)}", flat)
        return self.emit(f"vector.shape_cast {name} : {typed(flat)} to {typed(array)}", array)

    def shape(self, least=1):
        return tuple(self.random.choices([1, 1, 2, 2, 3], k=self.random.randint(least, 3)))

    def chain(self):
        made = [self.source(self.shape())]
        for _ in range(self.random.randint(1, 5)):
            steps = [self.broadcast, self.listed]
            if made[-1][1].ndim:
                steps += [self.reshape, self.transpose, self.extract, self.insert, self.shuffle]
                steps += [self.extract_slice, self.insert_slice]
            made.append(self.random.choice(steps)(*made[-1], made))
        return made[-1]

    def like(self, shape, made):
        earlier = [value for value in made if value[1].shape == tuple(shape)]
        return self.random.choice(earlier) if earlier else self.source(tuple(shape))

    def broadcast(self, name, x, made):
        added = self.shape()[: max(x.ndim == 0, 3 - x.ndim)]
        y = np.broadcast_to(x, [*added, *(n if n > 1 else self.shape()[0] for n in x.shape)])
        return self.emit(f"vector.broadcast {name} : {typed(x)} to {typed(y)}", y)

    def listed(self, name, x, made):
        parts = [(name, x)]
        if x.ndim:
            self.lines.append(f"{name}e:{x.size} = vector.to_elements {name} : {typed(x)}")
            parts = [(f"{name}e#{at}", lane) for at, lane in enumerate(x.flat)]
        parts = self.random.choice([parts, parts[::-1], parts[-2:], parts * 2])
        y = np.array([lane for _, lane in parts])
        return self.emit(f"vector.from_elements {', '.join(n for n, _ in parts)} : {typed(y)}", y)

    def reshape(self, name, x, made):
        shapes = [x.shape[::-1], (x.size,), (1, x.size), (-1, x.shape[-1])]
        y = x.reshape(self.random.choice(shapes))
        return self.emit(f"vector.shape_cast {name} : {typed(x)} to {typed(y)}", y)

    def transpose(self, name, x, made):
        y = x.transpose(order := self.random.sample(range(x.ndim), x.ndim))
        return self.emit(f"vector.transpose {name}, {order} : {typed(x)} to {typed(y)}", y)

    def position(self, x):
        return [self.random.randrange(n) for n in x.shape[: self.random.randint(1, x.ndim)]]

    def extract(self, name, x, made):
        y = np.asarray(x[tuple(at := self.position(x))])
        return self.emit(f"vector.extract {name}{at} : {typed(y)} from {typed(x)}", y)

    def insert(self, name, x, made):
        y, at = x.copy(), self.position(x)
        part, y[tuple(at)] = found = self.like(x.shape[len(at) :], made)
        return self.emit(f"vector.insert {part}, {name}{at} : {typed(found[1])} into {typed(x)}", y)

    def shuffle(self, name, x, made):
        other, z = self.like(x.shape, made)
        mask = self.random.choices(range(2 * len(x)), k=self.random.randint(1, 3))
        y = np.concatenate([x, z])[mask]
        return self.emit(f"vector.shuffle {name}, {other} {mask} : {typed(x)}, {typed(z)}", y)

    def window(self, x):
        starts = [self.random.randrange(n) for n in x.shape]
        window = [slice(at, self.random.randint(at + 1, n)) for at, n in zip(starts, x.shape)]
        return tuple(window), f"offsets = {starts}, strides = {[1] * x.ndim}"

    def extract_slice(self, name, x, made):
        window, fields = self.window(x)
        fields += f", sizes = {[*(y := x[window]).shape]}"
        op = f"vector.extract_strided_slice {name} {{{fields}}} : {typed(x)} to {typed(y)}"
        return self.emit(op, y)

    def insert_slice(self, name, x, made):
        y, (window, fields) = x.copy(), self.window(x)
        part, y[window] = self.like(x[window].shape, made)
        op = f"vector.insert_strided_slice {part}, {name} {{{fields}}}"
        return self.emit(f"{op} : {typed(x[window])} into {typed(x)}", y)


@pytest.mark.parametrize("seed", range(2))
def test_lanes_end_where_numpy_puts_them(seed, chains=40):
    program = Lanes(seed, chains)
    after = canonical(program.text)
    assert after.count("vector.") < program.text.count("vector.")
    arguments = np.arange(64, dtype=np.int32), np.zeros_like(program.expected)
    assert run(after, *arguments)[1] == program.expected.tobytes()


def random_expr(rng, depth):
    if not depth:
        return rng.choice(["d0", "d0", "d1", "d1", str(rng.randint(-3, 8))])
    x, y, n = random_expr(rng, depth - 1), random_expr(rng, depth - 1), rng.choice([2, 3, 4, 8])
    forms = [f"{x} + {y}", f"{x} - {y}", f"{x} * {n}", f"{x} - {x} mod {n}", f"{x} * 4 + {y}"]
    return f"({rng.choice(forms + [f'{x} {by} {n}' for by in ('mod', 'floordiv', 'ceildiv')])})"


def random_maps(seed, chains):
    rng, lines = random.Random(seed), []
    for chain in range(chains):
        values, digits = ["%i", "%j", "%n"], []
        for name in [f"%v{chain}_{step}" for step in range(rng.randint(1, 4))]:
            x, y = values[-1], rng.choice(values)
            kind = rng.choice(["apply", "apply", "min", "max", "split", "join"])
            if kind == "split":
                sizes = rng.choice(["2, 4", "3, 1", "4, 4"])
                op = f"affine.delinearize_index {x} into ({sizes}) : index, index, index"
                lines.append(f"{name}:3 = {op}")
                digits = [f"{name}#{at}" for at in range(3)]
                values += rng.sample(digits, 3)
                continue
            if kind == "join":
                parts = [*[y] * 3, *digits[rng.randrange(2) :]][-3:]
                op = f"linearize_index [{', '.join(parts)}] by ({rng.choice([2, 4])}, 4) : index"
            else:
                exprs = [random_expr(rng, rng.randint(0, 2)) for _ in range(1 + (kind != "apply"))]
                op = f"{kind} affine_map<(d0, d1) -> ({', '.join(exprs)})>({x}, {y})"
            lines.append(f"{name} = affine.{op}")
            values.append(name)
        lines.append(f"%c{chain} = arith.constant {chain} : index")
        lines.append(f"memref.store {values[-1]}, %out[%c{chain}, %i, %j] : memref<?x17x4xindex>")
    head = "func.func @main(%n: index, %out: memref<?x17x4xindex>) {"
    loops = "affine.for %i = 4 to 17 step 4 {", "affine.for %j = 0 to 4 {"
    return "\n".join([head, *loops, *lines, "}\n}\nreturn\n}"])


@pytest.mark.parametrize("seed", range(2))
def test_composed_maps_give_the_same_indices(seed, chains=40):
    text = random_maps(seed, chains)
    after = canonical(text)
    assert after.count("affine.") < text.count("affine.")
    arguments = np.int64(7 - 20 * (seed % 2)), np.zeros((chains, 17, 4), np.int64)
    assert run(after, *arguments) == run(text, *arguments)


def random_blocks(rng, name):
    """Branches lead only forwards, so the function ends."""

    def edge():
        return f"^b{rng.randint(at + 1, min(at + 3, 8))}({rng.choice(values)} : i32)"

    lines = [f"func.func private @{name}(%p: i1, %q: i1, %a0: i32) -> i32 {{"]
    lines += ["%t = arith.constant true"]
    for at in range(8):
        lines += [f"^b{at}(%a{at}: i32):"] * bool(at)
        values = ["%a0", f"%a{at}", f"%a{at}"]
        if rng.random() < 0.5:
            lines += [f"%k{at} = arith.constant {at + 2} : i32"]
            lines += [f"%s{at} = arith.select %p, %k{at}, %a0 : i32"]
            lines += [f"%v{at} = arith.muli %a{at}, %s{at} : i32"]
            values += [f"%v{at}"] * 3
        cases = "".join(f", {case}: {edge()}" for case in rng.sample(range(1, 4), 2))
        branch = f"cf.cond_br {rng.choice(['%p', '%p', '%q', '%t'])}, {edge()}, {edge()}"
        switch = f"cf.switch %a0 : i32, [default: {edge()}{cases}]"
        lines.append(rng.choice([f"cf.br {edge()}", branch, switch]))
    return [*lines, "^b8(%r: i32):", "return %r : i32", "}"]


@pytest.mark.parametrize("seed", range(1))
def test_simplified_blocks_take_the_same_paths(seed, count=16):
    rng = random.Random(seed)
    lines = [line for at in range(count) for line in random_blocks(rng, f"f{at}")]
    lines += ["func.func @main(%out: memref<?x16xi32>) {", "affine.for %i = 0 to 16 {"]
    lines += ["%n = arith.index_cast %i : index to i32"]
    for name, bit in (("p", 2), ("q", 3)):
        lines += [
            f"%{name}k = arith.constant {bit} : i32",
            f"%{name}s = arith.shrui %n, %{name}k : i32",
        ]
        lines += [f"%{name} = arith.trunci %{name}s : i32 to i1"]
    lines += ["%a = arith.andi %n, %qk : i32"]
    for at in range(count):
        lines += [f"%r{at} = func.call @f{at}(%p, %q, %a) : (i1, i1, i32) -> i32"]
        lines += [f"affine.store %r{at}, %out[{at}, %i] : memref<?x16xi32>"]
    text = "\n".join([*lines, "}\nreturn\n}"])
    after, out = canonical(text), np.zeros((count, 16), np.int32)
    assert after.count("cf.") < text.count("cf.")
    assert run(after, out) == run(text, out)


def test_blocks_stay_if_asked():
    text = "\n".join(random_blocks(random.Random(0), "f"))
    kept = hloopt.optimize(text, "--canonicalize=region-simplify=disabled")
    assert canonical(text).count("^bb") < kept.count("^bb")
    assert "^bb8(" in kept
