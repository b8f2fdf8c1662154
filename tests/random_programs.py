"""Seeded random StableHLO programs, and arguments for them.

A program grows from its results backwards, so producers and consumers of every kind meet.
Whatever feeds a float sum is a small whole number, or not finite: then the order of the sum,
which is free, does not show, and two runs can be compared bit for bit.
"""

import math
import random
from collections import defaultdict

import numpy as np
import programs as p
from programs import ELEMENTS, FUNCTIONS

from hloopt.analysis.signature import entry_function
from hloopt.core import types
from hloopt.core.numbers import dtype_of
from hloopt.formats.text import read

SPECIALS = (math.nan, math.inf, -math.inf, -0.0, 0.0)


def random_program(seed, *, depth=4, **options):
    """The text of a `@main`. The options are `Grower`'s."""
    grower = Grower(random.Random(seed), **options)
    return p.program(lambda: [grower.result(depth) for _ in range(grower.rng.randint(1, 2))])


def random_arguments(text, seed, *, special=False):
    """Whole numbers from -2 to 2; with `special`, some floats are NaN, infinite or -0.0."""
    rng, arguments = np.random.default_rng(seed), []
    for type_ in entry_function(read(text), "main").inputs:
        shape, kind = types.shape_of(type_), types.kind_of(type_)
        values = rng.integers(-2 if kind in "if" else 0, 2 if kind == "b" else 3, shape)
        if special and kind == "f":
            share = rng.choice([0.1, 0.5])
            values = np.where(rng.random(shape) < share, rng.choice(SPECIALS, shape), values)
        arguments.append(np.asarray(values).astype(dtype_of(type_)))
    return arguments


def same_bits(first, second):
    """Whether two arrays are equal bit for bit, but that all NaNs are alike."""
    if (first.dtype, first.shape) != (second.dtype, second.shape):
        return False
    numbers = first == first
    same_nans = np.array_equal(numbers, second == second)
    return same_nans and first[numbers].tobytes() == second[numbers].tobytes()


class Grower:
    """Each `_from_*` method makes a tensor of a given type by one kind of op, or declines.

    `sizes` are the dimensions to choose from. With `rounding` off, no op rounds, so regrouping
    changes nothing either. With `math_functions` off, every op has one right answer.
    """

    def __init__(
        self,
        rng,
        *,
        sizes=(1, 2, 2, 3, 4, 6),
        elements=("f32", "f32", "f32", "f64", "f16", "i32", "i32", "i8", "ui8", "i1"),
        rounding=True,
        math_functions=True,
        control_flow=True,
    ):
        self.rng, self.sizes, self.elements = rng, sizes, [ELEMENTS[name] for name in elements]
        self.rounding, self.math_functions, self.known = rounding, math_functions, []
        kinds = "binary binary binary pad pad unary slice reshape transpose broadcast concat reduce"
        kinds += " dot convert select compare reverse dynamic" + " loop branch" * control_flow
        self.kinds = [getattr(self, f"_from_{name}") for name in kinds.split()]
        # Each level favours one kind, so that patterns of several ops are met often.
        self.favoured = defaultdict(lambda: rng.choice(self.kinds[:14]))

    def result(self, depth):
        shape = [self.size() for _ in range(self.rng.choice([0, 1, 1, 2, 2, 2, 3]))]
        return self.grow(shape, self.rng.choice(self.elements), depth, not self.rounding)

    def size(self):
        return 0 if self.chance(0.005) else self.rng.choice(self.sizes)

    def chance(self, probability):
        return self.rng.random() < probability

    def grow(self, shape, element, depth, whole):
        """A tensor; with `whole`, one of whole numbers."""
        like = element[tuple(shape)]
        twins = [x for x, is_whole in self.known if x.type is like.type and is_whole >= whole]
        if twins and self.chance(0.15 if depth else 0.3):
            return self.rng.choice(twins)

        def part(shape=shape, element=element, whole=whole):
            return self.grow(list(shape), element, self.rng.choice([depth - 1] * 5 + [0]), whole)

        made = None if depth else self._leaf(like)
        while made is None:
            kind = self.favoured[depth] if self.chance(0.8) else self.rng.choice(self.kinds)
            made = kind(like, part, whole)
        self.known.append((made, whole))
        return made

    def _number(self, like):
        kind = types.kind_of(like.type)
        numbers = {"f": (0, 0, 0, -0.0, 1, 1, -1, 2, 3), "i": (0, 0, 1, -1, 2), "b": (0, 1)}
        return self.rng.choice(numbers.get(kind, (0, 0, 1, 2, 255)))

    def _leaf(self, like):
        if self.chance(0.25):
            return p.const(like, self._number(like))
        if self.chance(0.07):
            numbers = [self._number(like) for _ in range(math.prod(like.shape))]
            return p.const(like, np.reshape(numbers, like.shape))
        if like.shape and like.element is not types.i1 and self.chance(0.08):
            return p.iota(like, self.rng.randrange(len(like.shape)))
        return like

    def _from_unary(self, like, part, whole):
        names = {"b": ["not"], "u": ["not", "negate"], "i": ["not", "negate", "negate", "abs"]}
        floats = ["negate", "negate", "negate", "abs", "sign", "floor"]
        floats += ["tanh", "exponential", "sqrt"] * (self.math_functions and not whole)
        return FUNCTIONS[self.rng.choice(names.get(types.kind_of(like.type), floats))](part())

    def _from_binary(self, like, part, whole):
        kind, names = types.kind_of(like.type), ["add", "add", "multiply", "multiply"]
        names += [self.rng.choice(["maximum", "minimum"])] + ["subtract"] * (kind != "b")
        if kind != "f":
            names.append(self.rng.choice(["and", "or", "xor"] + ["divide"] * (kind != "b")))
        elif not whole:
            names.append("divide")
        if kind == "f" and self.chance(0.08):
            return part() / self.rng.choice([1, -1] if whole and self.rounding else [2, -4])
        if kind != "b" and self.chance(0.03):
            return FUNCTIONS["power"](part(), self.rng.choice([0, 1, 2]))
        return FUNCTIONS[self.rng.choice(names)](part(), part())

    def _from_compare(self, like, part, whole):
        if like.element is not types.i1:
            return None
        element, direction = (
            self.rng.choice(self.elements),
            self.rng.choice(["EQ", "NE", "LT", "GE"]),
        )
        return p.compare(direction, part(element=element), part(element=element))

    def _from_select(self, like, part, whole):
        pred = part(like.shape if self.chance(0.8) else (), ELEMENTS["i1"])
        return FUNCTIONS["select"](pred, part(), part())

    def _from_convert(self, like, part, whole):
        before = self.rng.choice(self.elements)
        if whole and types.is_float(like.type) and before.type in (types.i32, types.i64):
            before = ELEMENTS["i1"]  # A wide integer may be too large to sum exactly.
        return p.convert(part(element=before), p.Element(like.element))

    def _from_reverse(self, like, part, whole):
        return p.reverse(part(), *[axis for axis in range(len(like.shape)) if self.chance(0.5)])

    def _from_pad(self, like, part, whole):
        inner, edges = [], []
        for size in like.shape:
            gap, low, count = 0, 0, size
            if self.chance(0.6):
                gap = self.rng.choice([0, 0, 0, 0, 1, 2])
                count = self.rng.randint(min(size, 1), (size + gap) // (gap + 1))
                room = size - count - gap * max(count - 1, 0)
                low = self.rng.choice([0, room, self.rng.randint(0, room)])
                if self.chance(0.1):
                    low, count = self.rng.randint(-2, 2), self.rng.randint(0, size + 2)
            inner.append(count)
            edges.append((low, size - low - count - gap * max(count - 1, 0), gap))
        fill = part(()) if self.chance(0.15) else self._number(like) if self.chance(0.3) else 0
        return p.pad(part(inner), fill, *zip(*edges)) if inner else None

    def _from_slice(self, like, part, whole):
        outer, spans = [], []
        for size in like.shape:
            start, step, rest = 0, 1, 0
            if self.chance(0.6):
                start, step, rest = map(self.rng.choice, ([0, 1, 2], [1, 1, 1, 2, 3], [0, 1, 2]))
            spans.append(slice(start, start + max(0, (size - 1) * step + 1), step))
            outer.append(spans[-1].stop + rest)
        return part(outer)[tuple(spans)] if outer else None

    def _from_reshape(self, like, part, whole):
        shape = []
        for size in like.shape:
            divisors = [n for n in range(2, size) if size % n == 0]
            if shape and self.chance(0.35):
                shape[-1] *= size
            elif divisors and self.chance(0.5):
                shape += [first := self.rng.choice(divisors), size // first]
            elif size != 1 or self.chance(0.5):
                shape.append(size)
        if self.chance(0.25):
            shape.insert(self.rng.randint(0, len(shape)), 1)
        if self.chance(0.1):
            self.rng.shuffle(shape)
        return p.reshape(part(shape), *like.shape)

    def _shuffled(self, items):
        return self.rng.sample(list(items), len(items))

    def _from_transpose(self, like, part, whole):
        order = self._shuffled(range(len(like.shape)))
        return p.transpose(part([like.shape[order.index(a)] for a in sorted(order)]), *order)

    def _from_broadcast(self, like, part, whole):
        places = [axis for axis in range(len(like.shape)) if self.chance(0.55)]
        places = self._shuffled(places) if self.chance(0.2) else places
        shape = [1 if self.chance(0.2) else like.shape[axis] for axis in places]
        return p.broadcast(part(shape), like.shape, places)

    def _from_concat(self, like, part, whole):
        if not like.shape:
            return None
        size = like.shape[axis := self.rng.randrange(len(like.shape))]
        inside = range(size + 1) if self.chance(0.1) else range(1, size)
        cuts = sorted(self.rng.sample(inside, min(len(inside), self.rng.choice([1, 1, 2]))))
        sizes = [stop - start for start, stop in zip([0, *cuts], [*cuts, size])]
        before, after = like.shape[:axis], like.shape[axis + 1 :]
        return p.concat(axis, *[part([*before, size, *after]) for size in sizes])

    def _from_reduce(self, like, part, whole):
        kind, names = types.kind_of(like.type), ["maximum", "minimum"]
        if like.element is not types.f16:
            names += ["add"] * 5
        if kind != "f":
            names += ["multiply", "and", "or", "xor"]
        name, rank = self.rng.choice(names), len(like.shape) + self.rng.choice([1, 1, 2])
        axes, kept = self.rng.sample(range(rank), rank - len(like.shape)), iter(like.shape)
        shape = [max(self.size(), whole) if a in axes else next(kept) for a in range(rank)]
        init = part(()) if name in names[:2] and self.chance(0.2) else None
        return p.reduce(FUNCTIONS[name], part(shape, whole=whole or name == "add"), axes, init)

    def _from_dot(self, like, part, whole):
        if like.element in (types.i1, types.f16):
            return None
        batch = self.rng.choice([0, self.rng.randint(0, len(like.shape))])
        rank, split = len(like.shape), self.rng.randint(batch, len(like.shape))
        sizes = [*like.shape, *[self.size() for _ in range(self.rng.choice([0, 1, 1, 1, 2]))]]
        both, operands, places = [*range(batch), *range(rank, len(sizes))], [], []
        for free in (range(batch, split), range(split, rank)):
            order, turn = self._shuffled([*both, *free]), iter(free)
            labels = [next(turn) if label in free else label for label in order]
            operands.append(part([sizes[label] for label in labels], whole=True))
            places.append([labels.index(label) for label in both])
        return p.dot(*operands, *[at[batch:] for at in places], *[at[:batch] for at in places])

    def _from_dynamic(self, like, part, whole):
        if not like.shape:
            return None
        starts = [part((), ELEMENTS["i32"]) for _ in like.shape]
        if self.chance(0.5):
            outer = [size + self.rng.choice([0, 2]) for size in like.shape]
            return p.dynamic_slice(part(outer), starts, like.shape)
        inner = [self.rng.randint(min(size, 1), size) for size in like.shape]
        return p.dynamic_update_slice(part(), part(inner), starts)

    def _scoped(self, make, *visible):
        """Grow inside a region, whose values are out of reach afterwards."""
        outer, self.known = self.known, self.known + list(visible)
        made = make()
        self.known = outer
        return made

    def _from_loop(self, like, part, whole):
        if whole and types.is_float(like.type):
            return None

        def body(i, x, y):
            visible = [(i, True), *[(x, False), (y, False)] * 3]
            return self._scoped(lambda: [x + part(), y if self.chance(0.4) else part()], *visible)

        return self.rng.choice(p.loop(self.rng.choice([0, 1, 3]), body, part(), part()))

    def _from_branch(self, like, part, whole):
        def branch():
            return self._scoped(lambda: [part(), part()])

        if self.chance(0.5):
            return p.if_(part((), ELEMENTS["i1"]), branch, branch)[0]
        return p.case(part((), ELEMENTS["i32"]), branch, branch, branch)[1]
