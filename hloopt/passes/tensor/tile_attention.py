# /// pass
# summary = "Compute attention a strip of rows at a time, and skip the blocks that its mask hides."
# stage = "tensor"
# accepts = "tensor"
# acts-on = ["math.exp"]
# ///
"""Short sequences are left to the tiler, whose tiles hold all the keys in cache."""

from hloopt.dialects import math
from hloopt.dialects.builtin import Module
from hloopt.passes.tensor.untiled import untouched_generics
from hloopt.schedule.attention.scores import USE_UP, Scores, is_score_product, scores_of
from hloopt.schedule.attention.sizes import is_long
from hloopt.schedule.attention.sweeps import first_sweep
from hloopt.schedule.attention.tasks import tile_sweep
from hloopt.targets.target import target_of


def run(module: Module) -> bool:
    changed = False
    for product in filter(is_score_product, untouched_generics(module)):
        scores = scores_of(product) if product.parent else None
        if scores and _is_attention(scores) and is_long(scores, target_of(module)):
            while scores and (sweep := first_sweep(scores, product)):
                tile_sweep(sweep, target_of(module))
                changed = True
                scores = scores_of(product) if product.parent else None
    return changed


def _is_attention(scores: Scores) -> bool:
    return bool(scores.made_by(USE_UP)) and any(one.op.find(math.Exp) for one in scores.members)
