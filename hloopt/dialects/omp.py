"""The part of the OpenMP dialect that shares a loop among threads."""

from collections.abc import Mapping, Sequence

from hloopt.core.codecs import FLAG, INT, enumeration
from hloopt.core.fields import Body, Operands, Prop, optional, segment_sizes
from hloopt.core.interning import spell
from hloopt.core.nodes import Block, Op, Region, Value
from hloopt.core.types import index
from hloopt.syntax.printer import Printer
from hloopt.syntax.reader import Draft, Reader

_SCHEDULES = ("static", "dynamic", "guided", "auto", "runtime")


class Terminator(Op):
    name = "omp.terminator"
    syntax = "$attrs"
    result_count = 0
    terminator = True


class Yield(Op):
    name = "omp.yield"
    syntax = "$attrs"
    result_count = 0
    terminator = True


class _Construct(Op):
    """Its operands are its clauses, which print only in generic form."""

    sizes = segment_sizes()
    body = Body()
    result_count = 0

    def fits_syntax(self) -> bool:
        return not self.args


class Parallel(_Construct):
    """Every thread of a team runs its body."""

    name = "omp.parallel"
    syntax = "(?num_threads($num_threads : $types(num_threads))?) $body $attrs"
    allocate_vars = Operands()
    allocator_vars = Operands()
    if_expr = Operands()
    num_threads = Operands()
    private_vars = Operands()
    reduction_vars = Operands()


class Wsloop(_Construct):
    """The team shares the iterations of the loop nest in it."""

    name = "omp.wsloop"
    syntax = "(?nowait$nowait?) (?schedule($schedule_kind)?) $body $attrs"
    nowait = Prop(FLAG, False, elide=True)
    schedule_kind = optional(enumeration("#omp<schedulekind {}>", _SCHEDULES))
    allocate_vars = Operands()
    allocator_vars = Operands()
    linear_vars = Operands()
    linear_step_vars = Operands()
    private_vars = Operands()
    reduction_vars = Operands()
    schedule_chunk = Operands()
    ends_with = ()

    def check(self) -> None:
        if self.body.is_empty or [type(op) for op in self.block] != [LoopNest]:
            raise self.error("must hold one 'omp.loop_nest' and nothing else")


class LoopNest(Op):
    name = "omp.loop_nest"
    syntax = "$loops $attrs"
    shown = ("collapse_num_loops", "loop_inclusive")
    loop_lower_bounds = Operands()
    loop_upper_bounds = Operands()
    loop_steps = Operands()
    loop_inclusive = Prop(FLAG, False, elide=True)
    collapse_num_loops = Prop(INT, 1, elide=True)
    body = Body()
    result_count = 0
    may_trap = True

    @staticmethod
    def read_loops(reader: Reader, draft: Draft) -> None:
        parameters = reader.listed("()", lambda: reader.parameter(index))
        reader.expect(":")
        type_ = reader.type()
        for parameter in parameters:
            parameter.value.retype(type_)
        for word, field in zip(("=", "to", "step"), draft.kind.operand_fields):
            if word == "step" and reader.accept("inclusive"):
                draft.set(loop_inclusive=True)
            reader.expect(word)
            values = draft.operands[field.name] = reader.listed("()", reader.operand)
            reader.require_types(values, [type_] * len(parameters))
        if reader.accept("collapse"):
            reader.expect("(")
            draft.set(collapse_num_loops=reader.int64())
            reader.expect(")")
        draft.regions.append(reader.region(parameters))

    def write_loops(self, printer: Printer) -> str:
        lower, upper, steps = (printer.values(field.of(self)) for field in self.operand_fields)
        counters = f"({printer.values(self.block.args)}) : {spell(self.args[0].type)}"
        collapse = f" collapse({self.collapse_num_loops})" * (self.collapse_num_loops != 1)
        body = printer.region(self.body, header=False)
        bounds = f"({lower}) to ({upper}){' inclusive' * self.loop_inclusive}"
        return f"{counters} = {bounds} step ({steps}){collapse} {body}"

    def check(self) -> None:
        counters = () if self.body.is_empty else self.block.args
        if not counters or 3 * len(counters) != len(self.args):
            raise self.error("needs a lower bound, an upper bound and a step for each counter")
        if any(value.type is not counters[0].type for value in (*counters, *self.args)):
            raise self.error("needs counters, bounds and steps of one type")

    def check_context(self, symbols: Mapping[str, Op]) -> None:
        if not isinstance(self.enclosing, Wsloop):
            raise self.error("must be in an 'omp.wsloop'")


def shared_loop(
    lower: Sequence[Value], upper: Sequence[Value], steps: Sequence[Value], body: Region
) -> Parallel:
    """A team that shares all the iterations of `body`, which ends in `Yield`."""
    loops, team = Block(), Block()
    loops.append(LoopNest.build(lower, upper, steps, regions=[body], collapse_num_loops=len(lower)))
    team.append(Wsloop.build(regions=[Region(loops)]))
    team.append(Terminator.build())
    return Parallel.build(regions=[Region(team)])
