"""func and cf."""

from collections.abc import Sequence
from math import prod

from xdsl.ir import Attribute

from hloopt.analysis.signature import signature_of
from hloopt.conversion.to_llvm.code import Code
from hloopt.conversion.to_llvm.conversion import Conversion, Rules, rules_into
from hloopt.conversion.to_llvm.values import flat_types
from hloopt.core import attributes, types
from hloopt.core.attribute_names import INLINE, SIGNATURE, WORKSPACE
from hloopt.core.machine import MOST_BYTES
from hloopt.core.nodes import Block, Op, Region
from hloopt.core.types import Type
from hloopt.dialects import cf, func, llvm, ub

RULES: Rules = {}
rule = rules_into(RULES)


def _returned(originals: Sequence[Type]) -> list[Type]:
    """LLVM returns one value at most, so several travel in a struct."""
    flat = flat_types(originals)
    return [llvm.struct(flat)] if len(flat) > 1 else flat


def _argument_attributes(op: func.Func) -> list[dict[str, Attribute]]:
    """Each argument's attributes go to its first part. A workspace's come to hold its size."""
    flat: list[dict[str, Attribute]] = []
    for type_, entries in zip(op.inputs, op.argument_attributes()):
        if WORKSPACE in entries:
            if not (types.is_memref(type_) and types.is_static(type_)):
                raise op.error("needs a memref of static shape as its workspace")
            size = prod(types.shape_of(type_)) * types.byte_width(type_)
            if size >= MOST_BYTES:
                raise op.error(f"is out of memory for a workspace of {size:,} bytes")
            entries[WORKSPACE] = attributes.integer(size)
        flat += [entries, *({} for _ in flat_types([type_])[1:])]
    return flat


@rule(func.Func)
def _function(c: Conversion, op: func.Func) -> None:
    if any(types.is_memref(type_) and not types.is_ranked(type_) for type_ in op.outputs):
        raise op.error("cannot be compiled: it returns a memref of unknown rank")
    inputs = flat_types(op.inputs)
    function = llvm.Func.build(
        regions=[Region() if op.is_declaration else Region(Block(inputs))],
        sym_name=op.sym_name,
        function_type=llvm.function(inputs, _returned(op.outputs)),
        linkage="external" if op.is_public or op.is_declaration else "internal",
        sym_visibility=None if op.is_public else "private",
        no_inline=op.no_inline,
        always_inline=INLINE in op.attributes and not op.no_inline,
    )
    function.set_argument_attributes(_argument_attributes(op))
    for name, value in op.attributes.items():
        function.set_attribute(name, None if name == INLINE else value)
    if op.is_public:
        function.set_attribute(SIGNATURE, signature_of(op))
    c.code.add(function)
    if not op.is_declaration:
        inner = Conversion(c.converter, Code(c.converter, function.block, op.sym_name))
        inner.bind(op.block.args, function.block.args)
        inner.convert_body(op.body)


@rule(func.Return)
def _return(c: Conversion, op: func.Return) -> None:
    values = c.flat(op.args)
    if len(values) > 1:
        packed = c.code.poison(llvm.struct(value.type for value in values))
        for position, value in enumerate(values):
            packed = c.code(llvm.InsertValue, packed, value, position=(position,))
        values = [packed]
    c.code.do(llvm.Return, *values)


@rule(func.Call)
def _call(c: Conversion, op: func.Call) -> None:
    originals = [result.type for result in op.results]
    values = c.code.call(op.callee, c.flat(op.args), _returned(originals)).results
    if originals and (count := len(flat_types(originals))) > 1:
        c.bind(
            op.results, [c.code(llvm.ExtractValue, *values, position=(i,)) for i in range(count)]
        )
    else:
        c.bind(op.results, values)


@rule(cf.Br)
def _jump(c: Conversion, op: Op) -> None:
    c.code.jump(c.blocks[op.targets[0]], c.flat(op.args))


@rule(cf.CondBr)
def _branch(c: Conversion, op: cf.CondBr) -> None:
    yes, no = (c.blocks[block] for block in op.targets)
    split = 1 + len(op.targets[0].args)
    c.code.branch(c.value(op.args[0]), yes, c.flat(op.args[1:split]), no, c.flat(op.args[split:]))


@rule(cf.Assert)
def _assert(c: Conversion, op: cf.Assert) -> None:
    c.code.require(c.value(op.args[0]), op.msg)


@rule(cf.Switch)
def _switch(c: Conversion, op: cf.Switch) -> None:
    """A chain of tests, which LLVM turns back into a switch."""
    code, flag = c.code, c.value(op.flag)
    (default, *targets), (by_default, *passed) = op.targets, op.passed()
    for case, target, values in zip(op.cases, targets, passed):
        matches = code(llvm.ICmp, flag, code.integer(case, flag.type), predicate="eq")
        code.branch(matches, c.blocks[target], c.flat(values), rest := code.new_block(), ())
        code.enter(rest)
    code.jump(c.blocks[default], c.flat(by_default))


@rule(ub.Unreachable)
def _unreachable(c: Conversion, op: Op) -> None:
    c.code.do(llvm.Unreachable)
