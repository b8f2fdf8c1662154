"""A small language for the native code of the runtime itself: words, records and atomics."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from typing import Any

from hloopt.conversion.to_llvm.code import Unit
from hloopt.core.nodes import Block, Region, Value
from hloopt.core.types import Type, i8, i32, i64
from hloopt.dialects import func, llvm, scf
from hloopt.emit import Builder, Term

Word = Term | int
"""Every integer and address is an i64. 64-bit calling conventions pass them all alike."""

ROUTINES: dict[str, Callable[..., Word | None]] = {}


def routine(body: Callable[..., Word | None]) -> Callable[..., Word | None]:
    """Each is exported, and called by the others, as `hloopt_<name>`."""
    ROUTINES[f"hloopt_{body.__name__}"] = body
    return body


def succeeded(status: Term) -> Term:
    """Whether a C function returned the `int` zero."""
    return status.to(i32).eq(0)


class Routine:
    """One exported function being written. Its parameters are words."""

    def __init__(self, unit: Unit, name: str, parameters: int) -> None:
        self.unit, self.name = unit, name
        self.b = Builder(Block([i64] * parameters))
        self.body = self.b.block
        self.args = [Term(self.b, value) for value in self.body.args]

    def finish(self, result: Word | None) -> None:
        self.b.add(func.Return.build([self.word(0 if result is None else result).value]))
        self.unit.add(self.name, func.Func.define(self.name, self.body, private=False))

    def word(self, word: Word) -> Term:
        return word if isinstance(word, Term) else Term(self.b, self.b.constant(word, i64))

    def _cast(self, name: str, value: Value, type_: Type) -> Value:
        return self.b(llvm.INSTRUCTIONS[name], value, to=type_)

    def pointer(self, address: Word) -> Value:
        return self._cast("inttoptr", self.word(address).value, llvm.ptr)

    def address(self, symbol: str) -> Term:
        return self._number(self.b(llvm.AddressOf, global_name=symbol))

    def _number(self, pointer: Value) -> Term:
        return Term(self.b, self._cast("ptrtoint", pointer, i64))

    def stack(self, size: Word) -> Term:
        """Bytes that start on a cache line."""
        return self._number(self.b(llvm.Alloca, self.word(size).value, elem_type=i8, alignment=64))

    def call(self, function: str | Term, *args: Word) -> Term:
        """Another routine, a function of libc, or the code at an address."""
        values = [self.word(arg).value for arg in args]
        fields: dict[str, Any] = {"op_bundle_sizes": (), "to": i64}
        if isinstance(function, Term):
            values.insert(0, self.pointer(function))
        elif function.startswith("hloopt_"):
            fields["callee"] = function
        else:
            fields["callee"] = self.unit.external(function, [i64] * len(args), [i64])
        return Term(self.b, self.b(llvm.Call, values, **fields))

    @contextmanager
    def when(self, condition: Term) -> Iterator[None]:
        with self.b.inside(Block()) as block:
            yield
            self.b.add(scf.Yield.build())
        self.b.add(scf.If.build(condition.value, regions=[Region(block), Region()]))

    def choose(self, condition: Term, then: Callable[[], Term]) -> Term:
        """`condition and then()`: zero or false unless the condition holds."""
        outcome = cache(then)
        arms = lambda: [outcome().value], lambda: [outcome().like(0).value]
        return Term(self.b, self.b.choose(condition.value, *arms)[0])

    def repeat(
        self,
        initial: Sequence[Word],
        condition: Callable[..., Term],
        step: Callable[..., Sequence[Word]],
    ) -> list[Term]:
        """`while condition(*state): state = step(*state)`."""

        def terms(values: Sequence[Value]) -> list[Term]:
            return [Term(self.b, value) for value in values]

        final = self.b.repeat(
            [self.word(word).value for word in initial],
            lambda state: condition(*terms(state)).value,
            lambda state: [self.word(word).value for word in step(*terms(state))],
        )
        return terms(final)

    def each(self, count: Term, body: Callable[[Term], object]) -> None:
        def step(position: Term) -> list[Term]:
            body(position)
            return [position + 1]

        self.repeat([0], lambda position: position < count, step)


class Cell:
    """A word of memory that threads may share."""

    def __init__(self, routine: Routine, address: Term) -> None:
        self.r, self.address = routine, address

    def _atomic(self, kind: Any, *words: Word, **fields: Any) -> Value:
        values = [self.r.word(word).value for word in words]
        return self.r.b(kind, self.r.pointer(self.address), *values, **fields)

    def get(self) -> Term:
        return Term(self.r.b, self._atomic(llvm.Load, to=i64, ordering="seq_cst", alignment=8))

    def set(self, word: Word) -> None:
        operands = self.r.word(word).value, self.r.pointer(self.address)
        self.r.b.add(llvm.Store.build(*operands, ordering="release", alignment=8))

    def add(self, word: Word) -> None:
        self._atomic(llvm.AtomicRMW, word, bin_op="add", ordering="seq_cst")

    def change(self, old: Word, new: Word) -> Term:
        """Set it if it is still `old`. Returns whether it was."""
        orders = {"success_ordering": "seq_cst", "failure_ordering": "seq_cst"}
        pair = self._atomic(llvm.CmpXchg, old, new, **orders)
        return Term(self.r.b, self.r.b(llvm.ExtractValue, pair, position=(1,)))


class RecordField:
    """A member of a `Record`: a word, or with a size the start of that many bytes."""

    def __init__(self, size: int = 8) -> None:
        self.size = size

    def __set_name__(self, owner: type["Record"], name: str) -> None:
        self.offset = owner.SIZE
        owner.SIZE += self.size

    def __get__(self, record: "Record", owner: object = None) -> Cell:
        return Cell(record.r, record.address + self.offset)


class Record:
    SIZE = 0

    def __init__(self, routine: Routine, address: Term | None = None) -> None:
        """Without an address, a new one on the stack."""
        self.r, self.address = routine, routine.stack(self.SIZE) if address is None else address

    def fill(self, **words: Word) -> None:
        for name, word in words.items():
            getattr(self, name).set(word)
