"""What the branches of StableHLO and of scf share."""

from collections.abc import Sequence

from hloopt.core.nodes import Op, Region, Value
from hloopt.rewrite import Builder


def inline(b: Builder, region: Region) -> Sequence[Value]:
    """Move a one-block region's ops before the root. Returns what it yielded."""
    if region.is_empty:
        return ()
    *body, ending = region.entry.contents()
    for op in body:
        b.draft(op.unlink())
    return ending.args


def drop_needless_results(b: Builder, op: Op) -> bool:
    """Drop the results that are unused, or the same outer value in every branch."""
    endings = [region.entry.last for region in op.regions]
    for result, first, *others in zip(op.results, *[ending.args for ending in endings]):
        is_outer = first.home is not endings[0].parent and first.type is result.type
        if is_outer and all(value is first for value in others):
            result.replace_uses(first)
    kept = [result.index for result in op.results if result.used]
    if len(kept) == len(op.results):
        return False
    for ending in endings:
        ending.set_args([ending.args[at] for at in kept])
    b.keep_results(op, kept, op.args)
    return True


def is_idle(region: Region) -> bool:
    return region.is_empty or region.entry.first is region.entry.last
