# /// pass
# summary = "Compute attention a strip of rows at a time, and skip the blocks that its mask hides."
# stage = "tensor"
# accepts = "tensor"
# acts-on = ["math.exp"]
# ///
"""Short sequences are left to the tiler, whose tiles hold all the keys in cache."""

from hloopt.dialects import linalg, math
from hloopt.dialects.builtin import Module
from hloopt.passes.tensor.untiled import untouched_generics
from hloopt.schedule.attention.reshapes import ops_on_scores, split_loops_alike
from hloopt.schedule.attention.scores import USE_UP, is_score_product, scores_of
from hloopt.schedule.attention.sizes import is_long, may_be_long
from hloopt.schedule.attention.sweeps import first_sweep
from hloopt.schedule.attention.tasks import tile_sweep
from hloopt.targets.target import Target, target_of


def run(module: Module) -> bool:
    changed = False
    for op in untouched_generics(module):
        if op.parent and is_score_product(op) and may_be_long(op, target_of(module)):
            changed |= _tile(op, target_of(module))
    return changed


def _tile(product: linalg.Generic, target: Target) -> bool:
    ops, changed = ops_on_scores(product), False
    if not any(op.find(math.Exp) for op in ops):
        return False
    if (scores := scores_of(product)) is None and (split := split_loops_alike(ops)):
        product, scores, changed = split, scores_of(split), True
    if scores is None or not scores.made_by(USE_UP) or not is_long(scores, target):
        return changed
    while scores and (sweep := first_sweep(scores, product)):
        tile_sweep(sweep, target)
        scores, changed = scores_of(product) if product.parent else None, True
    return changed
