"""Ops with fixed maps and a body of the user's, and softmax."""

from collections.abc import Sequence
from typing import ClassVar

from hloopt.core import affine
from hloopt.core.codecs import INT, INTS
from hloopt.core.fields import REQUIRED, Prop
from hloopt.core.nodes import Block, Op, Region, Value
from hloopt.core.types import Type, shapes_agree
from hloopt.dialects import lookup
from hloopt.dialects.common.upstream import check_same_element
from hloopt.dialects.linalg.named import Derived, skipping
from hloopt.dialects.linalg.structured import DestinationStyle, Yield, scalar_of
from hloopt.errors import Error
from hloopt.syntax.printer import Printer
from hloopt.syntax.reader import Draft, Reader


def _make(payload: Draft, args: Sequence[Value], result: Type) -> Op:
    values = {}
    for key, field in payload.kind.property_fields.items():
        given = payload.properties.get(key)
        if given is not None and field.codec.accepts(given):
            values[field.name] = field.codec.decode(given)
        elif given is not None or field.default is REQUIRED:
            raise Error(f"'{payload.kind.name}' op's '{key}' must be {field.codec.what}")
    op = payload.kind.raw(args, [result], {}, payload.attributes)
    op.update(**values)
    return op


class _Bodied(Derived):
    """A body of one op may be written as `{ arith.addf }`, before the operands."""

    accumulates: ClassVar[bool] = False

    @classmethod
    def read_head(cls, reader: Reader, draft: Draft) -> None:
        if not reader.accept("{"):
            cls.read_operands(reader, draft)
            return
        at, payload = reader.position, Draft(lookup(reader.name(), True))
        reader.attrs(payload)
        reader.expect("}")
        cls.read_operands(reader, draft)
        if len(draft.operands.get("outputs", ())) != 1:
            raise reader.error("a body written by its name needs exactly one output", at)
        block = Block(scalar_of(value.type) for value in draft.args())
        *inputs, output = block.args
        op = _make(payload, [output, *inputs] if cls.accumulates else inputs, output.type)
        op.origin = block.append(Yield.build(block.append(op).results)).origin = at
        draft.regions.append(Region(block))

    def write_head(self, printer: Printer) -> str:
        return self.write_operands(printer)

    @staticmethod
    def read_body(reader: Reader, draft: Draft) -> None:
        if not draft.regions:
            region, operands = reader.region(reader.listed("()", reader.parameter)), draft.args()
            if len(region.entry.args) == len(operands) - 1 and draft.kind is Map:
                region.entry.add_arg(scalar_of(operands[-1].type))  # Before MLIR 22 it had none.
            draft.regions.append(region)

    def write_body(self, printer: Printer) -> str:
        parameters = ", ".join(map(printer.parameter, self.block.args))
        return f"({parameters}) {printer.region(self.body, header=False)}"

    def check_destinations(self) -> None:
        if not self.outputs:
            raise self.error("needs an output")
        super().check_destinations()


class Map(_Bodied):
    name = "linalg.map"
    syntax = "$head $attrs $body"

    def group_sizes(self) -> Sequence[int]:
        return [len(self.args[:-1]), len(self.args[-1:])]


class Reduce(_Bodied):
    name = "linalg.reduce"
    syntax = "$head dimensions = $dimensions $attrs $body"
    dimensions = Prop(INTS)
    accumulates = True

    def derive_maps(self) -> tuple[affine.Map, ...]:
        rank, count = self.args[0].rank, len(self.inputs)
        return (affine.Map.identity(rank),) * count + (
            skipping(self, rank, self.dimensions),
        ) * count


class Softmax(DestinationStyle):
    name = "linalg.softmax"
    syntax = "$attrs dimension($dimension) $operands $arrow"
    dimension = Prop(INT)

    def check(self) -> None:
        self.check_destinations()
        if len(self.args) != 2 or not shapes_agree(*[value.shape for value in self.args]):
            raise self.error("needs one input and one output, of the same shape")
        check_same_element(self, *self.args)
        if not 0 <= self.dimension < self.args[0].rank:
            raise self.error(f"needs a dimension below {self.args[0].rank}")
