"""Moving vectors of any rank to and from tensors and memrefs, under a mask; and printing."""

from collections.abc import Sequence

from hloopt.core import affine, types
from hloopt.core.affine import Map
from hloopt.core.codecs import BOOL, MAP, STRING, enumeration, list_of
from hloopt.core.fields import (
    Body,
    Operand,
    Operands,
    OptionalOperand,
    Prop,
    optional,
    segment_sizes,
)
from hloopt.core.interning import spell
from hloopt.core.nodes import PURE, READS, WRITES, Op, Value, spell_types, types_of
from hloopt.core.types import Type
from hloopt.dialects.common.structured import Yielding
from hloopt.dialects.common.upstream import (
    bracketed,
    check_container,
    check_indices,
    check_inferred,
    check_same_element,
    check_types,
    only_block,
)
from hloopt.dialects.vector.lanes import mask_for
from hloopt.syntax.printer import Printer
from hloopt.syntax.reader import Draft, Reader

_PUNCTUATION = ("no_punctuation", "newline", "comma", "open", "close")


def _minor_identity(base: Type, vector: Type) -> Map:
    rank = len(types.shape_of(base))
    return Map.picking(rank, range(max(0, rank - len(types.shape_of(vector))), rank))


class Transfer(Op):
    """`permutation_map` gives, for each dimension of the vector, the base's that it runs along,
    or 0 for a broadcast. Lanes beyond the base's end are skipped unless `in_bounds` rules them out.
    """

    base = Operand()
    indices = Operands()
    permutation_map = Prop(MAP)
    in_bounds = Prop(list_of(BOOL))
    segments = segment_sizes()
    may_trap = True

    @classmethod
    def read_typing(cls, reader: Reader, draft: Draft) -> None:
        at, written = reader.position, reader.separated(reader.type)
        base, vector = (
            written[:: 1 if cls is TransferRead else -1] if len(written) == 2 else [types.none] * 2
        )
        if not (types.is_ranked(base) and types.is_vector(vector)):
            raise reader.error("expected the types of a ranked base and a vector", at)
        reader.require_types(draft.operands["base"], [base])
        if cls is TransferRead:
            draft.types = [vector]
        else:
            reader.require_types(draft.operands["value_to_store"], [vector])
        if "permutation_map" not in draft.properties:
            draft.set(permutation_map=_minor_identity(base, vector))
        if "in_bounds" not in draft.properties:
            draft.set(in_bounds=[False] * len(types.shape_of(vector)))

    def check_transfer(self, vector: Value, mask: Value | None, *, may_broadcast: bool) -> None:
        base, function = self.base, self.permutation_map
        check_container(self, base, "memref", "tensor")
        check_container(self, vector, "vector")
        check_same_element(self, base, vector)
        check_indices(self, self.indices, base.rank)
        shape = function.dims, function.symbols, len(function.results), len(self.in_bounds)
        if shape != (base.rank, 0, vector.rank, vector.rank):
            raise self.error(f"needs a map and bounds from {base.rank} to {vector.rank} dimensions")
        moving = [
            (e.dim, n) for e, n in zip(function.results, vector.shape) if e != affine.constant(0)
        ]
        sizes = {dim: size for dim, size in moving if dim is not None}
        if len(sizes) != (len(moving) if may_broadcast else vector.rank):
            raise self.error("needs a map whose results are distinct dimensions")
        if mask:
            wanted = types.vector([sizes[dim] for dim in sorted(sizes)] or [1], types.i1)
            check_types(self, [mask], [wanted], "a mask")


class TransferRead(Transfer):
    name = "vector.transfer_read"
    syntax = "$base[$indices], $padding(?, $mask?) $attrs : $typing"
    padding = Operand()
    mask = OptionalOperand()

    @property
    def effects(self) -> int:
        return READS if types.is_memref(self.base.type) else PURE

    def write_typing(self, printer: Printer) -> str:
        return spell_types([self.base, self.result])

    def check(self) -> None:
        self.check_transfer(self.result, self.mask, may_broadcast=True)
        check_types(self, [self.padding], [self.base.element], "a padding value")


class _Storing(Op):
    value_to_store = Operand()


class TransferWrite(Transfer, _Storing):
    name = "vector.transfer_write"
    syntax = "$value_to_store, $base[$indices](?, $mask?) $attrs : $typing"
    mask = OptionalOperand()
    result_count = None

    @property
    def effects(self) -> int:
        return WRITES if types.is_memref(self.base.type) else PURE

    def destination(self, result: Value) -> Value:
        return self.base

    def infer(self) -> Sequence[Type]:
        return [] if self.effects else [self.base.type]

    def write_typing(self, printer: Printer) -> str:
        return spell_types([self.value_to_store, self.base])

    def check(self) -> None:
        self.check_transfer(self.value_to_store, self.mask, may_broadcast=False)
        check_inferred(self)


class Yield(Yielding):
    name = "vector.yield"
    parents = ("vector.mask",)


class Mask(Op):
    """Runs the one op that it holds on some lanes only."""

    name = "vector.mask"
    syntax = "$mask(?, $passthru?) $body $attrs : $type(mask)$outputs"
    mask = Operand()
    passthru = OptionalOperand()
    body = Body()
    result_count = None
    ends_with = (Yield,)

    def destination(self, result: Value) -> Value | None:
        yielded = self.block.last.args[result.index]
        return None if yielded.op is None else yielded.op.destination(yielded)

    @staticmethod
    def read_body(reader: Reader, draft: Draft) -> None:
        block = (region := reader.region([])).entry
        if not isinstance(block.last, Yield):
            block.append(Yield.build(block.last.results if block.first else ()))
        draft.regions.append(region)

    def write_body(self, printer: Printer) -> str:
        return printer.region(self.body)

    @staticmethod
    def read_outputs(reader: Reader, draft: Draft) -> None:
        draft.types = reader.result_types() if reader.accept("->") else ()

    def write_outputs(self, printer: Printer) -> str:
        return f" -> {types.spell_results(types_of(self.results))}" if self.results else ""

    def check(self) -> None:
        check_types(self, [self.mask], [mask_for(self.mask)], "a mask")
        *masked, last = only_block(self, self.body, ()).contents()
        if len(masked) > 1 or (masked and masked[0].results != last.args):
            raise self.error("must hold one op, and yield its results")
        check_types(self, self.results, types_of(last.args), "results")
        if self.passthru:
            check_types(self, self.results, [self.passthru.type], "a result")


class Print(Op):
    name = "vector.print"
    syntax = (
        "(?$source : $type(source)?)(? str $string_literal?)(? punctuation $punctuation?) $attrs"
    )
    source = OptionalOperand()
    string_literal = optional(STRING, key="stringLiteral")
    punctuation = Prop(
        bracketed(enumeration("#vector.punctuation<{}>", _PUNCTUATION)), "newline", elide=True
    )
    result_count = 0
    effects = WRITES

    def fits_syntax(self) -> bool:
        """After the bare name, MLIR would take the next op's result for an operand."""
        return bool(self.args) or self.string_literal is not None or self.punctuation != "newline"

    def check(self) -> None:
        if self.source and (types.is_tensor(type_ := self.source.type) or types.is_memref(type_)):
            raise self.error(f"prints a scalar or a vector, not {spell(type_)}")
