"""Calls to the host: as custom calls, and as the declarations that `--expand-hlo` makes of them.

A declaration takes the arrays of its call, with a complex number as a last axis of 2 and LAPACK's
matrices transposed. Later passes treat it as any external function. Its attribute keeps what the
custom call said:

    hloopt.host_call = {options = {index = 0}, target = "...", type = (tensor<f32>) -> ()}
"""

from collections.abc import Mapping
from typing import Any

from xdsl.ir import Attribute

from hloopt.core import attributes, types
from hloopt.core.attribute_names import HOST_CALL
from hloopt.core.nodes import Op
from hloopt.core.types import Type
from hloopt.dialects import stablehlo as hlo
from hloopt.errors import NONSENSE
from hloopt.host import ArrayType, HostCall, facts_of


def integer_options(op: hlo.CustomCall) -> dict[str, int]:
    config = op.attributes.get("mhlo.backend_config", op.backend_config)
    entries = getattr(config, "data", None)
    pairs = entries.items() if isinstance(entries, Mapping) else ()
    return {n: x.number for n, x in pairs if isinstance(getattr(x, "number", None), int)}


def description_of(op: hlo.CustomCall) -> Attribute:
    """The value of `HOST_CALL` for its declaration."""
    options = {name: attributes.integer(x) for name, x in integer_options(op).items()}
    return attributes.dictionary(
        {
            "target": attributes.string(op.call_target_name),
            "options": attributes.dictionary(options),
            "type": types.function(hlo.types_of(op.args), hlo.types_of(op.results)),
        }
    )


def host_call_of(op: Op) -> HostCall:
    """For a custom call with a host target, or a declaration that has `HOST_CALL`."""
    description: Any = (
        description_of(op) if isinstance(op, hlo.CustomCall) else op.attributes[HOST_CALL]
    )
    try:
        entries = description.data
        options = {n: int(x.number) for n, x in sorted(entries["options"].data.items())}
        sides = entries["type"].inputs, entries["type"].outputs
        operands, results = (tuple(map(_array_type, side)) for side in sides)
        call = HostCall(str(entries["target"].data), tuple(options.items()), operands, results)
        facts_of(call)
    except NONSENSE as fault:
        name = f"@{op.call_target_name}" if isinstance(op, hlo.CustomCall) else HOST_CALL
        raise op.error(f"{name} is not in the form that JAX gives it") from fault
    return call


def _array_type(type_: Type) -> ArrayType | None:
    if type_ is hlo.TOKEN:
        return None
    if not (types.is_tensor(type_) and types.is_static(type_) and types.kind_of(type_)):
        raise TypeError("only static tensors of numbers go to the host")
    return tuple(types.shape_of(type_)), attributes.numbers().dtype_of(type_).name
