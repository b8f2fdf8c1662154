# /// pass
# summary = "Move ops whose operands do not change in a loop to before the loop."
# aliases = ["licm"]
# ///
"""The loop may not run at all, so an op that may trap, or has any effect, stays.

Each op moves once, straight to its place. The *depth* of a value counts the regions around it
from the outermost loop; a set of depths is a bit mask.
"""

from hloopt.analysis.dominance import reverse_postorder
from hloopt.analysis.effects import Effects
from hloopt.core.nodes import Block, Op, Region, Value
from hloopt.dialects.builtin import Module


def run(module: Module) -> bool:
    hoister = _Hoister(Effects(module))
    hoister.find_loops(module)
    return hoister.changed


def _blocks(region: Region) -> list[Block]:
    """Each block after those that dominate it, and the unreachable ones last."""
    return list(dict.fromkeys([*reverse_postorder(region), *region]))


class _Hoister:
    def __init__(self, effects: Effects) -> None:
        self.is_speculatable = effects.is_speculatable
        self.depth_bit: dict[Value, int] = {}
        self.around: list[Op] = []
        self.changed = False

    def find_loops(self, owner: Op) -> None:
        for op in [
            op for region in owner.regions for block in region for op in block if op.regions
        ]:
            if op.is_loop:
                self._enter(op, 0)
            else:
                self.find_loops(op)

    def _enter(self, owner: Op, floor: int) -> int:
        """Hoist from its regions, as far out as depth `floor`. Returns the outer depths used."""
        self.around.append(owner)
        depth, used, bits = len(self.around), 0, self.depth_bit
        floor = floor if owner.is_loop else depth
        for block in [block for region in owner.regions for block in _blocks(region)]:
            bits.update(dict.fromkeys(block.args, 1 << depth))
            for op in block:
                needs = self._enter(op, floor) if op.regions else 1
                for value in op.args:
                    needs |= bits.get(value, 1)
                place = max(floor, needs.bit_length() - 1)
                if place < depth and self.is_speculatable(op):
                    loop = self.around[place]
                    assert loop.parent is not None
                    loop.parent.insert(op, loop)
                    self.changed = True
                else:
                    place = depth
                used |= needs  # Even if it moved: it may still be inside an op around this one.
                for result in op.results:
                    bits[result] = 1 << place
        self.around.pop()
        return used & (1 << depth) - 1
