"""Loops whose iterations run in order, and branches."""

from collections.abc import Sequence

from hloopt.core import types
from hloopt.core.codecs import FLAG, INTS
from hloopt.core.fields import Body, Operand, Operands, Prop
from hloopt.core.interning import spell
from hloopt.core.nodes import Op, Region, Value, types_of
from hloopt.core.types import Type
from hloopt.dialects.common.elementwise import category_of
from hloopt.dialects.common.structured import Branches, CountedLoop, Ending, Yielding
from hloopt.dialects.common.upstream import (
    check_indices,
    check_types,
    only_block,
    read_bindings,
    read_implicit,
    type_bindings,
    write_bindings,
    write_implicit,
)
from hloopt.syntax.formats import write_signature
from hloopt.syntax.printer import Printer
from hloopt.syntax.reader import Draft, Reader


class Yield(Yielding):
    name = "scf.yield"
    parents = ("scf.for", "scf.if", "scf.while", "scf.index_switch", "scf.execute_region")


class For(CountedLoop):
    name = "scf.for"
    syntax = "(?unsigned$unsigned_cmp?) $loop $attrs"
    lower_bound = Operand()
    upper_bound = Operand()
    step = Operand()
    init_args = Operands()
    unsigned_cmp = Prop(FLAG, False, key="unsignedCmp", elide=True)
    ends_with = (Yield,)

    @property
    def initial(self) -> tuple[Value, ...]:
        return self.args[3:]

    @classmethod
    def read_loop(cls, reader: Reader, draft: Draft) -> None:
        counter = reader.parameter(types.index)
        for word, name in (("=", "lower_bound"), ("to", "upper_bound"), ("step", "step")):
            reader.expect(word)
            draft.operands[name] = [reader.operand()]
        carried = cls.read_carried(reader, draft, "init_args")
        if reader.accept(":"):
            counter.value.retype(reader.type())
        reader.require_types(draft.args()[:3], [counter.value.type] * 3)
        draft.regions.append(read_implicit(reader, Yield.build, [counter, *carried]))

    def write_loop(self, printer: Printer) -> str:
        counter, lower, upper, step = map(printer.value, (self.counter, *self.args[:3]))
        text = f"{counter} = {lower} to {upper} step {step}{self.spell_carried(printer)}"
        if self.step.type is not types.index:
            text += f" : {spell(self.step.type)}"
        return f"{text} {write_implicit(printer, self.body)}"

    def check(self) -> None:
        type_ = self.step.type
        if category_of(type_) not in ("index", "integer") or self.step.element is not type_:
            raise self.error(f"cannot count in {spell(type_)}")
        check_types(self, self.args[:3], [type_] * 3, "bounds and a step")
        self.check_body(type_)


class If(Branches):
    name = "scf.if"
    syntax = "$condition $branches $attrs"
    condition = Operand()
    ends_with = (Yield,)

    def check(self) -> None:
        check_types(self, self.args, [types.i1], "a condition")
        super().check()


class Condition(Ending):
    name = "scf.condition"
    syntax = "($condition) $attrs(? $values : $types(values)?)"
    condition = Operand()
    values = Operands()
    parents = ("scf.while",)

    def check(self) -> None:
        check_types(self, [self.condition], [types.i1], "a condition")


class While(Op):
    name = "scf.while"
    syntax = "$head do $after $attributes"
    is_loop = True
    inits = Operands()
    before = Body()
    after = Body()
    result_count = None
    ends_with = (Yield, Condition)
    may_trap = True

    def infer(self) -> Sequence[Type]:
        return types_of(self.after.entry.args)

    @staticmethod
    def read_head(reader: Reader, draft: Draft) -> None:
        parameters, draft.operands["inits"] = (
            read_bindings(reader) if reader.peek("(") else ([], [])
        )
        reader.expect(":")
        signature = reader.function_type()
        type_bindings(reader, parameters, draft.args(), signature.inputs.data)
        draft.types = signature.outputs.data
        draft.regions.append(reader.region(parameters))

    def write_head(self, printer: Printer) -> str:
        bindings = f"{write_bindings(printer, self.block.args, self.args)} " if self.args else ""
        before = printer.region(self.before, header=False)
        return f"{bindings}: {write_signature(self, printer)} {before}"

    def check(self) -> None:
        carried, given = types_of(self.args), types_of(self.results)
        test = only_block(self, self.before, carried).last
        repeat = only_block(self, self.after, given).last
        if not (isinstance(test, Condition) and isinstance(repeat, Yield)):
            raise self.error("needs a region that ends in scf.condition, then one in scf.yield")
        check_types(test, test.values, given, "values")
        check_types(repeat, repeat.args, carried, "values")


class IndexSwitch(Op):
    name = "scf.index_switch"
    syntax = "$arg $attrs(? -> $types(results)?)$cases"
    is_branch = True
    arg = Operand()
    cases = Prop(INTS)
    shown = ("cases",)
    default_region = Body()
    more_regions = True
    result_count = None
    ends_with = (Yield,)

    @property
    def case_regions(self) -> tuple[Region, ...]:
        return self.regions[1:]

    def infer(self) -> Sequence[Type]:
        return types_of(self.block.last.args)

    @staticmethod
    def read_cases(reader: Reader, draft: Draft) -> None:
        cases = []
        while reader.accept("case"):
            cases.append(reader.int64())
            draft.regions.append(read_implicit(reader, Yield.build))
        reader.expect("default")
        draft.regions.insert(0, read_implicit(reader, Yield.build))
        draft.set(cases=cases)
        draft.types = draft.types or ()

    def write_cases(self, printer: Printer) -> str:
        pairs = zip(self.cases, self.case_regions)
        cases = [f"\ncase {case} {printer.region(region)}" for case, region in pairs]
        return f"{''.join(cases)}\ndefault {printer.region(self.default_region)}"

    def check(self) -> None:
        check_indices(self, self.args, 1, "selector")
        if not len(self.cases) == len(set(self.cases)) == len(self.case_regions):
            raise self.error("needs a distinct value for each case")
        for region in self.regions:
            last = only_block(self, region, ()).last
            check_types(last, last.args, types_of(self.results), "values")


class ExecuteRegion(Op):
    name = "scf.execute_region"
    syntax = "$outputs(? no_inline$no_inline?) $body $attrs"
    body = Body()
    no_inline = Prop(FLAG, False, elide=True)
    result_count = None

    @staticmethod
    def read_outputs(reader: Reader, draft: Draft) -> None:
        draft.types = reader.result_types() if reader.accept("->") else ()

    def write_outputs(self, printer: Printer) -> str:
        return f"-> {types.spell_results(types_of(self.results))}" if self.results else ""

    def check(self) -> None:
        if self.body.is_empty or self.block.args:
            raise self.error("needs an entry block with no arguments")
        for block in self.body:
            if isinstance(block.last, Yield):
                check_types(block.last, block.last.args, types_of(self.results), "values")
