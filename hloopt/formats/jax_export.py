"""The fields of a serialised `jax.export` artifact that say what to run and how to call it.

JAX's own reader needs JAX, and each of the user's pytree classes.
"""

import struct
from typing import NamedTuple

from flatbuffers import Table

from hloopt.formats.calling_convention import CallingConvention

_IN_AVALS, _PLATFORMS, _MODULE, _KEPT, _IN_AVAL_INDICES = 3, 9, 13, 15, 22
"""Field numbers in the table `Exported` of JAX's schema, which only ever gains fields."""
_OFFSET = struct.Struct("<I")


class Export(NamedTuple):
    bytecode: bytes
    convention: CallingConvention | None
    """None if `@main` takes just what its callers pass."""


def read_export(data: bytes) -> Export | None:
    """None if it is not a whole artifact."""
    try:
        return _read(Table(data, _OFFSET.unpack_from(data)[0]))
    except (struct.error, TypeError, ValueError):
        return None


def _read(table: Table) -> Export | None:
    def vector(field: int) -> tuple[int, int]:
        """Where it starts, and its length."""
        offset = table.Offset(4 + 2 * field)
        return (table.Vector(offset), table.VectorLen(offset)) if offset else (0, 0)

    start, size = vector(_MODULE)
    if not size or len(bytecode := table.Bytes[start : start + size]) < size:
        return None
    start, count = vector(_KEPT)
    kept = struct.unpack_from(f"<{count}H", table.Bytes, start)
    start, count = vector(_PLATFORMS)
    platforms = [table.String(start + _OFFSET.size * at) for at in range(count)]
    index = platforms.index(b"cpu") if b"cpu" in platforms else 0
    arguments = max(vector(_IN_AVALS)[1], vector(_IN_AVAL_INDICES)[1])
    if len(kept) == arguments and count < 2:
        return Export(bytecode, None)
    return Export(bytecode, CallingConvention(arguments, kept, (index,) * (count > 1)))
