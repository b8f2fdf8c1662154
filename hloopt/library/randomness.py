"""Random bits, the same as XLA's, and `rng` with its hidden state made a value."""

import math
from collections.abc import Sequence
from typing import Any

from hloopt.core import types
from hloopt.core.nodes import Block, Op
from hloopt.dialects import func
from hloopt.dialects import stablehlo as hlo
from hloopt.emit import stablehlo as xp
from hloopt.emit.hlo_builder import HloInserter, with_operands
from hloopt.emit.stablehlo import Tensor, u32, u64, where
from hloopt.interpreter.randomness import paired_axis, philox, state_words, threefry
from hloopt.library.expansion_table import expands, require_static

_KEY = hlo.scalar(u64)


def _threefry_bits(state: list[Tensor], shape: Sequence[int], bits: int) -> tuple[Any, Tensor]:
    def halves(x: Tensor) -> list[Tensor]:
        return [x.astype(u32), (x >> 32).astype(u32)]

    (key, start), axis, grid = state, paired_axis(shape), list(shape)
    if bits < 64:
        grid[axis] = (shape[axis] + 1) // 2
    count = math.prod(grid)
    x, y = threefry(halves(key), halves(start + key.new_iota([count], 0, u64)))
    if bits == 64:
        return [key, start + count], x.astype(u64) | y.astype(u64) << 32
    pairs = xp.stack([x.reshape(*grid), y.reshape(*grid)], axis + 1)
    grid[axis] *= 2
    return [key, start + count], pairs.reshape(*grid).cut(axis, 0, shape[axis])


def _philox_bits(state: list[Tensor], shape: Sequence[int], bits: int) -> tuple[Any, Tensor]:
    def advanced(steps: Any) -> list[Tensor]:
        low = state[1] + steps
        return [low, state[2 % len(state)] + (low < state[1]).astype(u64)]

    key, size = state[0], math.prod(shape)
    count = -(-size // (2 if bits == 64 else 4))
    a, b, c, d = philox(key, *advanced(key.new_iota([count], 0, u64)))
    words = [a | b << 32, c | d << 32] if bits == 64 else [x.astype(u32) for x in (a, b, c, d)]
    flat = xp.stack(words, 1).reshape(count * len(words))
    return [key, *advanced(count)][: len(state)], flat.cut(0, 0, size)


@expands(hlo.RngBitGenerator)
def rng_bit_generator(op: hlo.RngBitGenerator, initial: Tensor) -> list[Tensor]:
    count, output, bits = state_words(op), op.results[1], types.bit_width(op.results[1].type)
    per_word = 64 // types.bit_width(initial.element)
    grouped = (count, per_word) if per_word > 1 else (count,)
    words = initial.reshape(*grouped).view(u64, [count])
    generate = _threefry_bits if op.rng_algorithm == "THREE_FRY" else _philox_bits
    scalars = [words.cut(0, at, at + 1).reshape() for at in range(count)]
    state, drawn = generate(scalars, output.shape or (1,), bits)
    return [
        xp.stack(state, 0).view(initial.element, grouped).reshape(*initial.shape),
        drawn.astype(types.integer(bits, "ui")).view(output.element).reshape(*output.shape),
    ]


def expand_draws(module: Op) -> None:
    """Replace each `rng`. Every draw, call and loop iteration gets a key of its own, derived from
    the one around it. A public function starts from a constant, so each run draws the same."""
    functions = {op.sym_name: op for op in module.block if isinstance(op, func.Func)}
    callers: dict[str, list[Op]] = {}
    for call in module.find(func.Call):
        callers.setdefault(call.callee, []).append(call)
    drawing: set[Op] = set()
    pending: list[Op] = [*module.find(hlo.Rng)]
    while pending:
        if (op := pending.pop()) not in drawing:
            drawing.add(op)
            inner = isinstance(op, func.Func) and not op.is_public
            pending += callers.get(op.sym_name, []) if inner else []  # type: ignore[attr-defined]
            pending += [op.enclosing] if op.enclosing else []
    for function in [function for function in functions.values() if function in drawing]:
        assert function.block.first is not None
        if function.is_public:
            key = HloInserter(function.block.first).full(0, hlo.scalar(u64))
        else:
            entries, key = function.argument_attributes(), function.block.add_arg(_KEY)
            function.refresh_type()
            function.set_argument_attributes([*entries, {}])
        _hand_out(function.block, key, drawing)


def _mixed(key: Tensor, salt: int) -> Tensor:
    """The finaliser of SplitMix64."""
    x = key + (salt + 1) * 0x9E3779B97F4A7C15
    x = (x ^ x >> 30) * 0xBF58476D1CE4E5B9
    x = (x ^ x >> 27) * 0x94D049BB133111EB
    return x ^ x >> 31


def _hand_out(block: Block, key: Any, drawing: set[Op], first_salt: int = 1) -> None:
    for salt, op in enumerate([op for op in block if op in drawing], first_salt):
        own = _mixed(Tensor(HloInserter(op), key), salt)
        if isinstance(op, hlo.Rng):
            require_static(op)
            op.replace([_draw(op, own, *xp.wrap(own.builder, op.args[:2])).value])
        elif isinstance(op, func.Call):
            op.replace(with_operands(op, [*op.args, own.value], hlo.types_of(op.results)).results)
        elif isinstance(op, hlo.While):
            condition, body = (region.entry for region in op.regions)
            _hand_out(condition, condition.add_arg(_KEY), drawing, first_salt=1 << 32)
            _hand_out(body, turn := body.add_arg(_KEY), drawing)
            body.last.set_args(
                [*body.last.args, _mixed(Tensor(HloInserter(body.last), turn), 0).value]
            )
            carried = [*op.args, own.value]
            op.replace(with_operands(op, carried, hlo.types_of(carried)).results[:-1])
        else:
            for region in op.regions:
                _hand_out(region.entry, own.value, drawing)


def _draw(op: hlo.Rng, key: Tensor, a: Tensor, b: Tensor) -> Tensor:
    shape = op.result.shape
    counter = key.new_iota([math.prod(shape)], 0, u64).reshape(*shape)
    words = philox(key, counter, key.like(0))
    first, second = words[0] | words[1] << 32, words[2] | words[3] << 32
    if a.kind != "f":
        low = a.astype(u64)
        return where(a < b, (low + first % (b.astype(u64) - low)).astype(a.element), a)
    u, v = ((x >> 11).astype(types.f64) * 2.0**-53 for x in (first, second))
    x, y = a.astype(types.f64), b.astype(types.f64)
    if op.rng_distribution == "NORMAL":  # Box and Muller's transform.
        normal: Tensor = x + y * xp.sqrt(-2 * xp.log1p(-u)) * xp.cos(2 * math.pi * v)
        return normal.astype(a.element)
    drawn = (x + (y - x) * u).astype(a.element)
    return where(drawn < b, drawn, a)  # Rounding may reach the open end.
