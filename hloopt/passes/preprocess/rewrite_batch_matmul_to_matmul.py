# /// pass
# summary = "Rewrite each linalg.batch_matmul as an scf.forall over the batch, around a linalg.matmul."
# stage = "preprocess"
# after = "convert-stablehlo-to-linalg"
# ///

from hloopt.dialects import linalg
from hloopt.dialects.builtin import Module
from hloopt.schedule.products import is_plain_product, tile_into_products


def run(module: Module) -> bool:
    ops = [op for op in module.find(linalg.BatchMatmul) if is_plain_product(op)]
    for op in ops:
        tile_into_products(op, [0])
    return bool(ops)
