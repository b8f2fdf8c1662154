"""The lowering of `poly.eval` to linalg, as an ordinary xDSL pattern and pass."""

from dataclasses import dataclass

from poly import EvalOp
from xdsl.builder import ImplicitBuilder
from xdsl.context import Context
from xdsl.dialects import arith, math, tensor
from xdsl.dialects.builtin import AffineMapAttr, FloatAttr, ModuleOp, f32
from xdsl.dialects.linalg.attrs import IteratorTypeAttr
from xdsl.dialects.linalg.ops import GenericOp, YieldOp
from xdsl.ir import Block, Region
from xdsl.ir.affine import AffineMap
from xdsl.passes import ModulePass
from xdsl.pattern_rewriter import (
    PatternRewriter,
    PatternRewriteWalker,
    RewritePattern,
    op_type_rewrite_pattern,
)


@dataclass
class ByHornersRule(RewritePattern):
    fma: bool

    @op_type_rewrite_pattern
    def match_and_rewrite(self, op: EvalOp, rewriter: PatternRewriter) -> None:
        body = Block(arg_types=[f32, f32])
        with ImplicitBuilder(body) as (x, _):
            numbers = op.coefficients.get_values()
            total, *rest = [arith.ConstantOp(FloatAttr(number, f32)) for number in numbers]
            for coefficient in rest:
                if self.fma:
                    total = math.FmaOp(total, x, coefficient)
                else:
                    total = arith.AddfOp(arith.MulfOp(total, x), coefficient)
            YieldOp(total)
        rank = op.x.type.get_num_dims()
        empty = tensor.EmptyOp((), op.result.type)
        generic = GenericOp(
            inputs=[op.x],
            outputs=[empty.tensor],
            body=Region(body),
            indexing_maps=[AffineMapAttr(AffineMap.identity(rank))] * 2,
            iterator_types=[IteratorTypeAttr.parallel()] * rank,
            result_types=[op.result.type],
        )
        rewriter.replace(op, [empty, generic])


@dataclass(frozen=True)
class LowerPoly(ModulePass):
    """Lower the poly dialect to linalg."""

    name = "lower-poly"

    fma: bool = False

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        PatternRewriteWalker(ByHornersRule(self.fma)).rewrite_module(op)
