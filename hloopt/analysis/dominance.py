"""Which blocks of a region every path must cross."""

from hloopt.core.nodes import Block, Region


def reverse_postorder(region: Region) -> list[Block]:
    """The reachable blocks, each before those that it leads to, back edges apart."""
    if region.is_empty:
        return []
    order, seen = [], {region.entry}
    pending = [(region.entry, reversed(_targets(region.entry)))]
    while pending:
        block = next(pending[-1][1], None)
        if block is None:
            order.append(pending.pop()[0])
        elif block not in seen:
            seen.add(block)
            pending.append((block, reversed(_targets(block))))
    return order[::-1]


def _targets(block: Block) -> tuple[Block, ...]:
    return () if block.first is None else block.last.targets


def dominator_tree(region: Region) -> dict[Block, list[Block]]:
    """The blocks that each reachable block immediately dominates (Cooper, Harvey and Kennedy)."""
    order = reverse_postorder(region)
    rank = {block: i for i, block in enumerate(order)}
    sources: list[list[int]] = [[] for _ in order]
    for i, block in enumerate(order):
        for target in _targets(block):
            sources[rank[target]].append(i)
    dominator, changed = {0: 0}, True
    while changed:
        changed = False
        for i in range(1, len(order)):
            common, *others = (source for source in sources[i] if source in dominator)
            for other in others:
                while other != common:
                    other, common = dominator[max(other, common)], min(other, common)
            changed |= dominator.get(i) != common
            dominator[i] = common
    tree: dict[Block, list[Block]] = {block: [] for block in order}
    for i in range(1, len(order)):
        tree[order[dominator[i]]].append(order[i])
    return tree
