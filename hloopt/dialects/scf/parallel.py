"""Loops whose iterations may run at once."""

from collections.abc import Mapping, Sequence

from hloopt.core import types
from hloopt.core.codecs import ANY, INTS
from hloopt.core.fields import Body, Operand, Operands, Prop, optional, segment_sizes
from hloopt.core.nodes import Argument, Block, Op, Region, Value, spell_types, types_of
from hloopt.core.types import DYNAMIC, Type
from hloopt.dialects.common.shaped import (
    Mixed,
    Size,
    check_mixed,
    dynamic_sizes_of,
    static_sizes_of,
)
from hloopt.dialects.common.structured import Ending
from hloopt.dialects.common.upstream import (
    check_container,
    check_indices,
    check_inferred,
    check_parent,
    check_types,
    only_block,
    read_bindings,
    read_implicit,
    type_bindings,
    write_bindings,
    write_implicit,
)
from hloopt.syntax.printer import Printer
from hloopt.syntax.reader import Draft, Parameter, Reader


class ReduceReturn(Ending):
    name = "scf.reduce.return"
    syntax = "$value $attrs : $type(value)"
    value = Operand()
    parents = ("scf.reduce",)


class Reduce(Ending):
    """Ends an scf.parallel. It has a region for each value, which combines two of them."""

    name = "scf.reduce"
    syntax = "$reductions $attrs"
    values = Operands()
    parents = ("scf.parallel",)
    more_regions = True
    ends_with = (ReduceReturn,)

    @staticmethod
    def read_reductions(reader: Reader, draft: Draft) -> None:
        if reader.accept("("):
            draft.operands["values"] = reader.operands()
            reader.expect(":")
            reader.require_types(draft.args(), reader.separated(reader.type))
            reader.expect(")")
            draft.regions = reader.separated(reader.region)

    def write_reductions(self, printer: Printer) -> str:
        regions = ", ".join(map(printer.region, self.regions))
        return regions and f"({printer.values(self.args)} : {spell_types(self.args)}) {regions}"

    def check(self) -> None:
        if len(self.regions) != len(self.args):
            raise self.error("needs one region for each value")
        for region, value in zip(self.regions, self.args):
            last = only_block(self, region, [value.type] * 2).last
            check_types(last, last.args, [value.type], "a value")


def _read_counters(reader: Reader) -> list[Parameter]:
    return reader.listed("()", lambda: reader.parameter(types.index))


class Parallel(Op):
    name = "scf.parallel"
    syntax = "$loop $attrs"
    is_loop = is_parallel = True
    lower_bound = Operands()
    upper_bound = Operands()
    step = Operands()
    init_vals = Operands()
    segments = segment_sizes()
    body = Body()
    result_count = None
    ends_with = (Reduce,)

    def infer(self) -> Sequence[Type]:
        return types_of(self.init_vals)

    @staticmethod
    def read_loop(reader: Reader, draft: Draft) -> None:
        counters = _read_counters(reader)
        for word, name in (("=", "lower_bound"), ("to", "upper_bound"), ("step", "step")):
            reader.expect(word)
            draft.operands[name] = reader.listed("()", reader.operand)
        if reader.accept("init"):
            initial = draft.operands["init_vals"] = reader.listed("()", reader.operand)
            reader.expect("->")
            reader.require_types(initial, reader.result_types())
        draft.regions.append(read_implicit(reader, Reduce.build, counters))

    def write_loop(self, printer: Printer) -> str:
        lists = self.block.args, self.lower_bound, self.upper_bound, self.step
        text = "({}) = ({}) to ({}) step ({})".format(*map(printer.values, lists))
        if initial := self.init_vals:
            text += f" init ({printer.values(initial)}) -> {types.spell_results(self.infer())}"
        return f"{text} {write_implicit(printer, self.body)}"

    def check(self) -> None:
        rank = max(1, len(self.step))
        for values in (self.lower_bound, self.upper_bound, self.step):
            check_indices(self, values, rank, "lower bounds, upper bounds and steps")
        last = only_block(self, self.body, [types.index] * rank).last
        check_types(last, last.args, self.infer(), "values")
        check_inferred(self)


class ForallInParallel(Op):
    """Ends an scf.forall, and holds the insertions into its shared outputs."""

    name = "scf.forall.in_parallel"
    syntax = "$body $attrs"
    body = Body()
    result_count = 0
    terminator = True
    ends_with = ()

    @staticmethod
    def empty() -> "ForallInParallel":
        return ForallInParallel.build(regions=[Region(Block())])

    @staticmethod
    def read_body(reader: Reader, draft: Draft) -> None:
        draft.regions.append(reader.region([]))

    def write_body(self, printer: Printer) -> str:
        return printer.region(self.body, header=False)

    def check(self) -> None:
        only_block(self, self.body, ())

    def check_context(self, symbols: Mapping[str, Op]) -> None:
        check_parent(self, Forall.name)
        for op in self.block:
            if op.name != "tensor.parallel_insert_slice" or op.args[1].home is not self.parent:
                raise op.error("must be an insertion into a shared output of its scf.forall")


class Forall(Op):
    name = "scf.forall"
    syntax = "$loop $attrs"
    is_loop = is_parallel = True
    dynamic_lower_bound = Operands()
    dynamic_upper_bound = Operands()
    dynamic_step = Operands()
    outputs = Operands()
    static_lower_bound = Prop(INTS, key="staticLowerBound")
    static_upper_bound = Prop(INTS, key="staticUpperBound")
    static_step = Prop(INTS, key="staticStep")
    mapping = optional(ANY)
    segments = segment_sizes()
    shown = ("staticLowerBound", "staticUpperBound", "staticStep")
    mixed_lower_bound = Mixed("dynamic_lower_bound", "static_lower_bound", "()")
    mixed_upper_bound = Mixed("dynamic_upper_bound", "static_upper_bound", "()")
    mixed_step = Mixed("dynamic_step", "static_step", "()")
    _lists = (mixed_lower_bound, mixed_upper_bound, mixed_step)
    body = Body()
    result_count = None
    ends_with = (ForallInParallel,)

    @staticmethod
    def of(
        upper: Sequence[Size],
        outputs: Sequence[Value] = (),
        *,
        lower: Sequence[Size] | None = None,
        step: Sequence[Size] | None = None,
    ) -> "Forall":
        """A loop whose body holds only its empty terminator. By default it counts 0, 1, 2..."""
        lower = [0] * len(upper) if lower is None else lower
        step = [1] * len(upper) if step is None else step
        body = Block([*[types.index] * len(upper), *types_of(outputs)])
        body.append(ForallInParallel.empty())
        return Forall.build(
            *map(dynamic_sizes_of, (lower, upper, step)),
            outputs,
            regions=[Region(body)],
            static_lower_bound=static_sizes_of(lower),
            static_upper_bound=static_sizes_of(upper),
            static_step=static_sizes_of(step),
        )

    @property
    def counters(self) -> tuple[Argument, ...]:
        return self.block.args[: len(self.static_step)]

    @property
    def shared_outputs(self) -> tuple[Argument, ...]:
        return self.block.args[len(self.static_step) :]

    @property
    def is_normalized(self) -> bool:
        return set(self.static_lower_bound) <= {0} and set(self.static_step) <= {1}

    def infer(self) -> Sequence[Type]:
        return types_of(self.outputs)

    @classmethod
    def read_loop(cls, reader: Reader, draft: Draft) -> None:
        parameters = _read_counters(reader)
        lower, upper, step = cls._lists
        if reader.accept("in"):
            lower.fill(draft, [0] * len(parameters))
            upper.read(reader, draft)
            step.fill(draft, [1] * len(parameters))
        else:
            for word, mixed in zip(("=", "to", "step"), cls._lists):
                reader.expect(word)
                mixed.read(reader, draft)
        if reader.accept("shared_outs"):
            shared, draft.operands["outputs"] = read_bindings(reader)
            reader.expect("->")
            type_bindings(reader, shared, draft.operands["outputs"], reader.result_types())
            parameters += shared
        draft.regions.append(read_implicit(reader, ForallInParallel.empty, parameters))

    def write_loop(self, printer: Printer) -> str:
        text = f"({printer.values(self.counters)})"
        lower, upper, step = (mixed.write(self, printer) for mixed in self._lists)
        text += f" in {upper}" if self.is_normalized else f" = {lower} to {upper} step {step}"
        if self.results:
            bindings = write_bindings(printer, self.shared_outputs, self.outputs)
            text += f" shared_outs{bindings} -> ({spell_types(self.results)})"
        return f"{text} {write_implicit(printer, self.body)}"

    def destination(self, result: Value) -> Value:
        return self.outputs[result.index]

    def check(self) -> None:
        rank = len(self.static_step)
        check_mixed(self, mixed_lower_bound=rank, mixed_upper_bound=rank, mixed_step=rank)
        if any(DYNAMIC < step <= 0 for step in self.static_step):
            raise self.error("needs positive steps")
        for output in self.outputs:
            check_container(self, output, "tensor")
        only_block(self, self.body, [*[types.index] * rank, *self.infer()])
        check_inferred(self)
