"""One copy of each constant, at the top of its function."""

from hloopt.analysis.foreign_ops import OPEN
from hloopt.core.nodes import Block, Form, Op
from hloopt.dialects import Unknown


class ConstantPool:
    """The constants at the start of one block, in the order they were met."""

    def __init__(self, block: Block) -> None:
        self._block = block
        self._by_form: dict[Form, Op] = {}
        self._placed: list[Op] = []

    def twin_of(self, constant: Op) -> Op | None:
        """The pool's op for this constant."""
        twin = self._by_form.get(constant.form)
        return twin if twin is not None and twin.parent is not None else None

    def take(self, constant: Op) -> bool:
        """Add a constant that has no twin, and say whether it had to move."""
        placed = self._placed
        while placed and placed[-1].parent is None:
            placed.pop()
        place = placed[-1].following if placed else self._block.first
        placed.append(constant)
        self._by_form[constant.form] = constant
        if place is not constant:
            self._block.insert(constant, place)
        return place is not constant


class ConstantPools(dict[Block, ConstantPool]):
    """The pool that serves each block. An op that we do not know may be closed to the outside."""

    def __missing__(self, block: Block) -> ConstantPool:
        region, owner = block.parent, block.enclosing
        assert region is not None and owner is not None
        is_closed = owner.isolated or (isinstance(owner, Unknown) and owner.name not in OPEN)
        if owner.parent is not None and not is_closed:
            pool = self[owner.parent]
        else:
            pool = ConstantPool(block) if block is region.entry else self[region.entry]
        self[block] = pool
        return pool
