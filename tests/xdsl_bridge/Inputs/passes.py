"""Ordinary xDSL passes."""

from __future__ import annotations

from dataclasses import dataclass, field
from enum import Enum
from pathlib import Path
from typing import Literal

from xdsl.builder import Builder, InsertPoint
from xdsl.dialects import arith, builtin, func
from xdsl.passes import ModulePass
from xdsl.pattern_rewriter import PatternRewriteWalker, RewritePattern, op_type_rewrite_pattern
from xdsl.rewriter import Rewriter
from xdsl.traits import SymbolTable
from xdsl.transforms.canonicalize import CanonicalizePass
from xdsl.utils.exceptions import PassFailedException

SEEN = []


class Swap(RewritePattern):
    @op_type_rewrite_pattern
    def match_and_rewrite(self, op: arith.MuliOp, rewriter):
        rewriter.replace(op, arith.AddiOp(op.lhs, op.rhs))


class MulToAdd(ModulePass):
    """Change the answer."""

    name = "mul-to-add"

    def apply(self, ctx, op):
        PatternRewriteWalker(Swap()).rewrite_module(op)
        CanonicalizePass().apply(ctx, op)


class Look(ModulePass):
    name = "look"

    def apply(self, ctx, op):
        SEEN.append(op)


class Shuffle(ModulePass):
    """Change only what the text does not show."""

    name = "shuffle"

    def apply(self, ctx, op):
        for inner in op.walk(reverse=True):
            inner.operands = list(inner.operands)
            inner.attributes = dict(reversed(inner.attributes.items()))
            for result in inner.results:
                result.name_hint = "shuffled"


class Tell(ModulePass):
    """Show what the text does not."""

    name = "tell"

    def apply(self, ctx, op):
        values = [value for inner in op.walk() for value in inner.operands]
        told = [(v.name_hint, [use.operation.name for use in v.uses]) for v in values]
        op.attributes["x.told"] = builtin.StringAttr(str([told, list(op.attributes)]))


class CallHelper(ModulePass):
    name = "call-helper"

    def apply(self, ctx, op):
        main = SymbolTable.lookup_symbol(op, "main")
        helper = main.clone()
        helper.sym_name, helper.sym_visibility = map(builtin.StringAttr, ("helper", "private"))
        SymbolTable.insert_or_update(op, helper)
        end = main.get_return_op()
        call = func.CallOp("helper", [end.operands[0]] * 2, [builtin.i32])
        Builder(InsertPoint.before(end)).insert(call)
        Rewriter.replace_op(end, func.ReturnOp(call))


class Colour(Enum):
    RED = "red"


@dataclass(frozen=True)
class Options(ModulePass):
    name = "options"

    required: int
    maybe: int | None
    is_on: bool = False
    rate: float = 0.5
    label: str = "x"
    tile_sizes: tuple[int, ...] = (1,)
    weights: tuple[float, ...] = ()
    words: list[str] = field(default_factory=list)
    pair: tuple[int, str] | None = None
    either: int | str = 0
    mode: Literal["fast", "slow"] = "fast"
    colour: Colour | None = None
    path: Path | None = None

    def __post_init__(self):
        if self.required < 0:
            raise ValueError("it must not be negative")

    def apply(self, ctx, op):
        SEEN.append(self)


@dataclass(frozen=True)
class Fail(ModulePass):
    name = "fail"

    how: str

    def apply(self, ctx, op):
        multiply = next(inner for inner in op.walk() if isinstance(inner, arith.MuliOp))
        if self.how == "refuse":
            raise PassFailedException("not this program")
        if self.how == "erase":
            Rewriter.erase_op(multiply, safe_erase=False)
        elif self.how == "retype":
            Rewriter.replace_value_with_new_type(multiply.result, builtin.i64)
        elif self.how == "mark":
            multiply.attributes["mark"] = 3
        else:
            raise KeyError("planted")


class Late(ModulePass):
    name = "late"
    accepts = "buffer"

    def apply(self, ctx, op):
        SEEN.append({inner.name for inner in op.walk()})
