"""The loops, branches and terminators that several dialects spell alike."""

from collections.abc import Mapping, Sequence
from typing import ClassVar

from hloopt.core.fields import Body, Operands
from hloopt.core.nodes import Argument, Op, Value, spell_types, types_of
from hloopt.core.types import Type
from hloopt.dialects.common.upstream import (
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


class Ending(Op):
    """Ends a block of one of its `parents`, which checks the types of what it is handed."""

    parents: ClassVar[tuple[str, ...]] = ()
    result_count = 0
    terminator = True

    def check_context(self, symbols: Mapping[str, Op]) -> None:
        check_parent(self, *self.parents)


class Yielding(Ending):
    syntax = "$attrs(? $values : $types(values)?)"
    values = Operands()


class CountedLoop(Op):
    """A loop with one counter, which carries values from each iteration to the next."""

    body = Body()
    result_count = None
    is_loop = True

    @property
    def initial(self) -> tuple[Value, ...]:
        """The values that the first iteration gets."""
        raise NotImplementedError

    def destination(self, result: Value) -> Value:
        return self.initial[result.index]

    @property
    def counter(self) -> Argument:
        return self.block.args[0]

    @property
    def carried(self) -> tuple[Argument, ...]:
        return self.block.args[1:]

    def infer(self) -> Sequence[Type]:
        return types_of(self.initial)

    @staticmethod
    def read_carried(reader: Reader, draft: Draft, field: str) -> list[Parameter]:
        if not reader.accept("iter_args"):
            return []
        carried, draft.operands[field] = read_bindings(reader)
        reader.expect("->")
        type_bindings(reader, carried, draft.operands[field], reader.result_types())
        return carried

    def spell_carried(self, printer: Printer) -> str:
        if not self.results:
            return ""
        bindings = write_bindings(printer, self.carried, self.initial)
        return f" iter_args{bindings} -> ({spell_types(self.results)})"

    def check_body(self, counter: Type) -> None:
        last = only_block(self, self.body, [counter, *self.infer()]).last
        check_types(last, last.args, self.infer(), "values")
        check_inferred(self)


class Branches(Op):
    """Runs one of two regions. The second may be empty if there are no results."""

    then_region = Body()
    else_region = Body()
    is_branch = True
    result_count = None

    def infer(self) -> Sequence[Type]:
        return types_of(self.block.last.args)

    @classmethod
    def read_branches(cls, reader: Reader, draft: Draft) -> None:
        assert cls.ends_with
        draft.types = reader.result_types() if reader.accept("->") else ()
        draft.regions.append(read_implicit(reader, cls.ends_with[0].build))
        if reader.accept("else"):
            draft.regions.append(read_implicit(reader, cls.ends_with[0].build))

    def write_branches(self, printer: Printer) -> str:
        texts = [write_implicit(printer, region) for region in self.regions if not region.is_empty]
        arrow = f"-> ({spell_types(self.results)}) " if self.results else ""
        return arrow + " else ".join(texts)

    def check(self) -> None:
        if self.results and self.else_region.is_empty:
            raise self.error("has results, so it needs an else region")
        for region in self.regions[: 1 if self.else_region.is_empty else 2]:
            last = only_block(self, region, ()).last
            check_types(last, last.args, types_of(self.results), "values")
