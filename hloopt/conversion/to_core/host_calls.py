"""Custom calls that the host answers become calls of declarations; see `analysis.host_calls`."""

from collections.abc import Iterable

from hloopt.analysis.host_calls import description_of, host_call_of
from hloopt.analysis.symbols import Namer, symbol_table
from hloopt.core import types
from hloopt.core.attribute_names import HOST_CALL
from hloopt.core.nodes import Value
from hloopt.core.types import Type
from hloopt.dialects import func
from hloopt.dialects import stablehlo as hlo
from hloopt.dialects.builtin import Module
from hloopt.emit import stablehlo as xp
from hloopt.emit.hlo_builder import HloInserter
from hloopt.emit.stablehlo import Tensor
from hloopt.host import CALLBACK_TARGETS


def declare_host_calls(module: Module, calls: Iterable[hlo.CustomCall]) -> None:
    """A call of a declaration is never moved past another, so tokens have nothing left to do."""
    names = Namer(symbol_table(module))
    declared: dict[int, func.Func] = {}
    for op in calls:
        target, description = host_call_of(op).target, description_of(op)
        if id(description) not in declared:
            stem = "callback" if target in CALLBACK_TARGETS else target.removesuffix("_ffi")
            sides = ([_real_type(v) for v in _arrays(side)] for side in (op.args, op.results))
            function = func.Func.declare(names.fresh(stem), *sides).placed_like(op)
            function.set_attribute(HOST_CALL, description)
            declared[id(description)] = module.block.append(function)
        b = HloInserter(op)
        operands = [_as_real(x).value for x in xp.wrap(b, _arrays(op.args))]
        given = iter(xp.wrap(b, b.add(func.Call.to(declared[id(description)], operands)).results))
        op.replace(
            [
                b.add(hlo.CreateToken.build(types=[hlo.TOKEN])).result
                if old.type is hlo.TOKEN
                else _restored(next(given), old).value
                for old in op.results
            ]
        )


def _arrays(values: Iterable[Value]) -> list[Value]:
    return [value for value in values if value.type is not hlo.TOKEN]


def _real_type(value: Value) -> Type:
    if types.kind_of(value.type) != "c":
        return value.type
    return types.tensor([*value.shape, 2], types.part_of(value.element))


def _as_real(x: Tensor) -> Tensor:
    return xp.stack([x.real, x.imag], -1) if x.kind == "c" else x


def _restored(x: Tensor, like: Value) -> Tensor:
    if x.value.type is like.type:
        return x
    return xp.complex_from(*(x.cut(-1, part, part + 1).reshape(*like.shape) for part in (0, 1)))
