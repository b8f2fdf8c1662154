"""omp. A shared loop becomes a function that claims runs of iterations until none is left.

The calls are GNU OpenMP's combined `parallel for schedule(runtime)`. It tells the runtime the
whole range before any thread starts, so no thread that is slow to wake need be waited for.
"""

from collections.abc import Sequence

from hloopt.conversion.to_llvm.arithmetic import resize
from hloopt.conversion.to_llvm.code import Code
from hloopt.conversion.to_llvm.conversion import Conversion, Rules, rules_into
from hloopt.conversion.to_llvm.values import IndexSum, known, with_values
from hloopt.core import attributes, types
from hloopt.core.nodes import Op, Value
from hloopt.core.types import i1, i32, i64
from hloopt.dialects import llvm, omp

RULES: Rules = {}
rule = rules_into(RULES)

START = "GOMP_parallel_loop_maybe_nonmonotonic_runtime"
NEXT = "GOMP_loop_maybe_nonmonotonic_runtime_next"
END = "GOMP_loop_end_nowait"


@rule(omp.Parallel)
def _parallel(c: Conversion, op: omp.Parallel) -> None:
    nest = _loop_nest(c, op)
    outer, code = c.code, c.converter.define(f"{c.code.name}.parallel", [llvm.ptr])
    code.like = op
    inner = Conversion(c.converter, code)
    passed: dict[Value, Value] = {}

    def receive(value: Value) -> Value:
        """The new function's own copy of a value of the old."""
        if isinstance(value.op, llvm.Constant) and attributes.type_of(value.op.value) is value.type:
            return code.constant(value.op.value)
        if value not in passed:
            place = _field(code, code.entry.args[0], [*passed, value])
            passed[value] = code(llvm.Load, place, to=value.type)
        return passed[value]

    for old in nest.captures():
        inner.values[old] = with_values(c.lowered(old), receive)
    lower, upper, steps = (
        [_number(c, value) for value in field.of(nest)] for field in nest.operand_fields
    )
    trips = [_trips(outer, *bounds) for bounds in zip(lower, upper, steps)]
    if trips[1:]:
        outer.require_small(trips, "a parallel loop has too many iterations to count")
    spaces = [[with_values(n, receive) for n in space] for space in zip(lower, steps, trips)]
    _claim_and_run(inner, nest, spaces)  # type: ignore[arg-type]

    context = outer.slot(llvm.struct(value.type for value in passed))
    for count, value in enumerate(passed, 1):
        outer.do(llvm.Store, value, _field(outer, context, [*passed][:count]))
    default, total = outer.integer(0, i32), outer.number(outer.product(trips))
    space = [outer.integer(0), total, outer.integer(1)]
    outer.call_external(START, [outer.address_of(code.name), context, default, *space, default])


@rule(omp.Yield)
def _yield(c: Conversion, op: omp.Yield) -> None:
    if c.end_iteration is None:
        raise op.error("must end the body of a loop that a team shares")
    c.end_iteration()


def _loop_nest(c: Conversion, op: omp.Parallel) -> omp.LoopNest:
    """The team's one loop. Pure ops beside it are converted on the way, to run only once."""
    ops = [inner for block in op.body for inner in block]
    rest = [inner for inner in ops if inner.effects or inner.regions or inner.terminator]
    if [type(inner) for inner in rest] != [omp.Wsloop, omp.Terminator] or op.args or rest[0].args:
        raise op.error("can be compiled only around one 'omp.wsloop', and without clauses")
    c.convert(inner for inner in ops if inner not in rest)
    nest = rest[0].block.last
    assert isinstance(nest, omp.LoopNest)
    if nest.loop_inclusive:
        raise nest.error("can be compiled only if its upper bounds are exclusive")
    return nest


def _field(code: Code, context: Value, members: Sequence[Value]) -> Value:
    """The address of the last of a struct's first members."""
    prefix = llvm.struct(value.type for value in members)
    path = (0, len(members) - 1)
    return code(llvm.GetElementPtr, context, raw_constant_indices=path, elem_type=prefix)


def _number(c: Conversion, bound: Value) -> IndexSum:
    if bound.type is types.index:
        return c.index(bound)
    return IndexSum(resize(c, c.value(bound), i64, "sext"))


def _trips(code: Code, lower: IndexSum, upper: IndexSum, step: IndexSum) -> IndexSum:
    if lower.base is upper.base and step.base is None and step.shift > 0:
        return known(len(range(lower.shift, upper.shift, step.shift)))
    span = code("sub", code.number(code.plus(upper, step)), code.number(code.plus(lower, known(1))))
    return IndexSum(code.intrinsic("smax", code("sdiv", span, code.number(step)), code.integer(0)))


def _claim_and_run(c: Conversion, nest: Op, spaces: Sequence[Sequence[IndexSum]]) -> None:
    """The function's loops. Each counter has a lower bound, a step and a number of trips."""
    code = c.code
    claim, claimed, iterate, done = (code.new_block(taken) for taken in ([], [], [i64], []))
    first, end = code.slot(i64), code.slot(i64)
    code.jump(claim)
    code.enter(claim)
    code.branch(code.call_external(NEXT, [first, end], i1).result, claimed, (), done, ())
    code.enter(claimed)
    start, stop = (code(llvm.Load, place, to=i64) for place in (first, end))
    code.jump(iterate, [start])
    code.enter(done)
    code.call_external(END, [])
    code.do(llvm.Return)

    code.enter(iterate)
    rest: Value = iterate.args[0]
    for counter, (lower, step, trips) in reversed([*zip(nest.block.args, spaces)]):
        position = rest
        if counter.index:
            position, rest = (code(name, rest, code.number(trips)) for name in ("urem", "udiv"))
        number = code.plus(lower, code.times(IndexSum(position), step))
        is_index = counter.type is types.index
        c.values[counter] = number if is_index else resize(c, code.number(number), counter.type)

    def end_iteration() -> None:
        following = code("add", iterate.args[0], code.integer(1))
        more = code(llvm.ICmp, following, stop, predicate="slt")
        code.branch(more, iterate, [following], claim, ())

    c.end_iteration = end_iteration
    c.convert_body(nest.regions[0])
