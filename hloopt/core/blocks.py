"""Blocks and regions: xDSL's classes, with the hot paths made cheap (see `nodes`)."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from operator import attrgetter
from typing import TYPE_CHECKING, Any

from xdsl import ir

from hloopt.core.protocol import protocol
from hloopt.core.types import Type
from hloopt.core.values import Argument, OpT, PlainMeta, alias, loose_value

if TYPE_CHECKING:
    from hloopt.core.nodes import Op


class Block(ir.Block, metaclass=PlainMeta):
    """A list of ops. Iterating takes a snapshot, so the loop may edit the block."""

    __hash__ = object.__hash__
    __eq__ = object.__eq__

    _first_op = alias("first")
    _last_op = alias("last")
    _args = alias("args")

    parent: Region | None = None
    args: tuple[Argument, ...] = ()
    first: Op | None = None
    last: Op = None  # type: ignore[assignment]
    """The terminator. None in an empty block, which only the reader and verifier meet."""
    _next_block: Block | None = None
    _prev_block: Block | None = None

    def __init__(self, arg_types: Iterable[Type] = ()) -> None:
        self.set_args([loose_value(type_) for type_ in arg_types])

    def set_args(self, args: Iterable[Argument]) -> None:
        """Make these its arguments: loose values, or some of its own in any order."""
        self.args = tuple(args)
        for index, value in enumerate(self.args):
            value.block, value.index = self, index

    def add_arg(self, type_: Type) -> Argument:
        value = loose_value(type_)
        value.block, value.index = self, len(self.args)
        self.args += (value,)
        return value

    def contents(self) -> list[Op]:
        found, op = [], self.first
        while op is not None:
            found.append(op)
            op = op.following
        return found

    def __iter__(self) -> Iterator[Op]:
        return iter(self.contents())

    def __reversed__(self) -> Iterator[Op]:
        return reversed(self.contents())

    @property
    def enclosing(self) -> Op | None:
        return None if self.parent is None else self.parent.parent

    def append(self, op: OpT) -> OpT:
        """Add an op that is in no block."""
        if type(type(op)) is not PlainMeta:
            protocol().admit(op)
        op.parent = self
        op.preceding = last = self.last
        if last is None:
            self.first = op
        else:
            last.following = op
        self.last = op
        return op

    def insert(self, op: OpT, before: Op | None) -> OpT:
        """Put an op, from anywhere, before another or at the end."""
        if type(type(op)) is not PlainMeta:
            protocol().admit(op)
        if op.parent is not None:
            op.unlink()
        if before is None:
            return self.append(op)
        op.parent, op.following, op.preceding = self, before, before.preceding
        if before.preceding is None:
            self.first = op
        else:
            before.preceding.following = op
        before.preceding = op
        return op

    # xDSL's protocol

    def insert_arg(self, arg_type: Type, index: int, location: Any = None) -> Argument:
        if not 0 <= index <= len(self.args):
            raise ValueError(f"a block with {len(self.args)} arguments has no place {index}")
        value = loose_value(protocol().our_attribute(arg_type))
        if location is not None:
            value.location = location
        self.set_args([*self.args[:index], value, *self.args[index:]])
        return value

    def _attach_op(self, operation: ir.Operation) -> None:
        super()._attach_op(operation)
        protocol().admit(operation)


class Region(ir.Region, metaclass=PlainMeta):
    """A list of blocks. Iterating takes a snapshot."""

    __hash__ = object.__hash__
    __eq__ = object.__eq__

    parent: Op | None = None
    _first_block: Block | None = None
    _last_block: Block | None = None

    if TYPE_CHECKING:
        entry: Block
        """None in an empty region, such as a declaration's body: ask `is_empty` first."""
    else:
        entry = property(attrgetter("_first_block"))

    def __init__(self, *blocks: Block) -> None:
        for block in blocks:
            self.append(block)

    @property
    def is_empty(self) -> bool:
        return self._first_block is None

    def append(self, block: Block) -> Block:
        block.parent, block._prev_block, block._next_block = self, self._last_block, None
        if self._last_block is None:
            self._first_block = block
        else:
            self._last_block._next_block = block
        self._last_block = block
        return block

    def take_blocks(self) -> list[Block]:
        """Give up its blocks, for another region to have."""
        blocks = list(self)
        self._first_block = self._last_block = None
        return blocks

    def __iter__(self) -> Iterator[Block]:
        blocks, block = [], self._first_block
        while block is not None:
            blocks.append(block)
            block = block._next_block
        return iter(blocks)

    def __reversed__(self) -> Iterator[Block]:
        return reversed(list(self))

    def copy(self, mapping: dict[Any, Any]) -> Region:
        region = Region()
        for block in self:
            twin = mapping[block] = region.append(Block(value.type for value in block.args))
            for value, new in zip(block.args, twin.args):
                mapping[value], new.loc = new, value.loc
        for block in self:
            for op in block:
                mapping[block].append(op.copy(mapping))
        if self._first_block is not self._last_block:
            # A block may use values of a block that is written after it.
            for op in [op for block in self for op in block]:
                for result in op.results:
                    result.replace_uses(mapping[result], region.holds)
        return region

    def holds(self, op: Op | None) -> bool:
        """Whether an op is in it, at any depth."""
        while op is not None and op.parent is not None:
            if op.parent.parent is self:
                return True
            op = op.enclosing
        return False

    # xDSL's protocol

    def clone(self) -> Region:
        self.clone_into(region := Region())
        return region

    def clone_into(self, dest: ir.Region, *places: Any, **options: Any) -> None:
        protocol().clone_into(self, dest, *places, **options)

    def _attach_block(self, block: ir.Block) -> None:
        super()._attach_block(block)
        protocol().admit(block)
