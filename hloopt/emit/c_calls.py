"""Calling C functions from code on memrefs. Addresses travel as i64."""

from collections.abc import Sequence

from hloopt.analysis.symbols import Namer, symbol_table
from hloopt.core import attributes, types
from hloopt.core.nodes import Op, Value
from hloopt.core.types import DYNAMIC, Type
from hloopt.dialects import func, memref
from hloopt.emit import Builder, Term


class CCalls:
    """Adds the declarations and globals that the calls need to a module."""

    b: Builder

    def __init__(self, module: Op) -> None:
        self._module, self._symbols = module, symbol_table(module)
        self._names = Namer(self._symbols)
        self._globals: dict[tuple[str, int], str] = {}

    def move_before(self, op: Op) -> Builder:
        self.b = Builder.before(op)
        return self.b

    def call(
        self, name: str, args: Sequence[Value], outputs: Sequence[Type] = ()
    ) -> Sequence[Value]:
        wanted = func.Func.declare(name, [value.type for value in args], outputs)
        if (known := self._symbols.get(name)) is None:
            self._symbols[name] = self._module.block.append(wanted)
        elif not isinstance(known, func.Func) or known.function_type is not wanted.function_type:
            raise known.error("has the name of a C function that the program needs")
        return self.b.add(func.Call.to(wanted, args)).results

    def address(self, buffer: Value) -> Value:
        """Of its first element."""
        b, offset = self.b, types.strides_and_offset(buffer.type)[1]
        start = (
            b.add(memref.ExtractStridedMetadata.build(buffer)).results[1]
            if offset == DYNAMIC
            else offset
        )
        base = b(memref.ExtractAlignedPointerAsIndex, buffer)
        place = b.offset([(base, 1), (start, types.byte_width(buffer.type))])
        return Term(b, b.index(place)).to(types.i64).value

    def variable(
        self, stem: str, numbers: Sequence[float], element: Type, *, constant: bool
    ) -> Value:
        """A global that starts with these numbers. Equal requests share one."""
        value = attributes.dense(numbers, types.tensor([len(numbers)], element))
        type_, key = types.memref([len(numbers)], element), (stem, id(value))
        if key not in self._globals:
            self._globals[key] = self._names.fresh(stem)
            self._module.block.append(
                memref.Global.build(
                    sym_name=self._globals[key],
                    sym_visibility="private" if constant else None,
                    memref_type=type_,
                    initial_value=value,
                    constant=constant,
                )
            )
        return self.b(memref.GetGlobal, to=type_, symbol=self._globals[key])

    def table(self, numbers: Sequence[float], element: Type) -> list[Value]:
        """The address of each number, in constant memory."""
        first = Term(self.b, self.address(self.variable("table", numbers, element, constant=True)))
        return [(first + i * types.byte_width(element)).value for i in range(len(numbers))]
