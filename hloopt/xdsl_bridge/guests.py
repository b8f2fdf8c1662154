"""xDSL's own ops and blocks, while a pass has them among ours.

We keep the links between ops in other fields than xDSL does. A guest answers to both names, so
either set of methods can walk and edit the IR until the pass returns and it is copied in.
"""

from collections.abc import Iterator
from functools import cache
from typing import Any

from xdsl import ir

from hloopt.core.nodes import Block, Op, Region
from hloopt.core.values import PlainMeta, alias


class _GuestOp:
    following = alias("_next_op")
    preceding = alias("_prev_op")
    args = alias("_operands")
    targets = alias("_successors")
    enclosing = Op.enclosing
    unlink = Op.unlink

    def set_arg(self: Any, index: int, value: ir.SSAValue) -> None:
        self.operands[index] = value


class _GuestBlock:
    first = alias("_first_op")
    last = alias("_last_op")
    enclosing = Block.enclosing
    append, insert, contents, __iter__ = Block.append, Block.insert, Block.contents, Block.__iter__

    def _attach_op(self: Any, operation: ir.Operation) -> None:
        ir.Block._attach_op(self, operation)
        admit(operation)


class _GuestRegion:
    entry = Region.entry

    def __iter__(self: Any) -> Iterator[ir.Block]:
        return iter(list(self.blocks))

    def __reversed__(self: Any) -> Iterator[ir.Block]:
        return iter(list(self.blocks)[::-1])

    def _attach_block(self: Any, block: ir.Block) -> None:
        ir.Region._attach_block(self, block)
        admit(block)


@cache
def _guest_class(kind: type, mixin: type) -> type:
    """A name that xDSL's class uses for an operand of its own, such as `args`, stays that."""
    members = {name: member for name, member in vars(mixin).items() if name[0] != "_"}
    members = {name: member for name, member in members.items() if not hasattr(kind, name)}
    members |= {name: m for name, m in vars(mixin).items() if name[0] == "_" and callable(m)}
    return type(kind.__name__, (kind,), members | {"is_guest": True})


def admit(node: Any) -> None:
    """Make a guest of an op, block or region of xDSL's, and of what it holds."""
    if isinstance(type(node), PlainMeta) or hasattr(node, "is_guest"):
        return
    if isinstance(node, ir.Operation):
        mixin, inner = _GuestOp, node.regions
    elif isinstance(node, ir.Region):
        mixin, inner = _GuestRegion, node.blocks  # type: ignore[assignment]
    else:
        mixin, inner = _GuestBlock, node.ops  # type: ignore[assignment]
    for each in inner:
        admit(each)
    node.__class__ = _guest_class(type(node), mixin)  # type: ignore[arg-type]
