"""Ops that apply a region to elements: reductions, sort and map."""

import re
from collections.abc import Sequence

from hloopt.core import types
from hloopt.core.codecs import BOOL, INT, INTS
from hloopt.core.fields import Body, Operand, Operands, Prop, optional
from hloopt.core.interning import spell
from hloopt.core.nodes import OP_CLASSES, Block, Op, Region, Value, types_of
from hloopt.core.types import Shape, Type, shapes_agree, sizes_agree, without
from hloopt.dialects.stablehlo.base import (
    Foldable,
    HloOp,
    Return,
    common_shape,
    kind_of,
    quantization,
    scalar,
)
from hloopt.dialects.stablehlo.elementwise import Binary
from hloopt.dialects.stablehlo.records import PAIRS
from hloopt.dialects.stablehlo.windows import Window
from hloopt.syntax.formats import read_signature, write_signature
from hloopt.syntax.printer import Printer
from hloopt.syntax.reader import Draft, Parameter, Reader

_NEXT_PAIR = re.compile(r"\)\s*,\s*\(")


def combining(kind: type[Op], element: Type) -> Region:
    """The body of a reduction that applies one binary op, such as `Add`."""
    block = Block([scalar(element)] * 2)
    combined = block.append(kind.build(*block.args))
    block.append(Return.build([combined.result]))
    return Region(block)


def _widens(narrow: Type, wide: Type) -> bool:
    """Whether a reduction may hold elements of one type in the other."""
    if (one := quantization(narrow)) and (other := quantization(wide)):
        return one.expressed is other.expressed and one.bits <= other.bits
    kinds = {kind_of(narrow), kind_of(wide)}
    if kinds <= set("biu"):
        return types.bit_width(narrow) <= types.bit_width(wide)
    return len(kinds) == 1  # StableHLO's verifier lets floats differ in either direction.


class Reducing(HloOp):
    """An op whose last region combines two sets of scalars into one."""

    ends_with = (Return,)

    @property
    def on_scalars(self) -> bool:
        """The specification gives a meaning only to a region on scalars."""
        return not any(value.shape for value in self.regions[-1].entry.args)

    def need_scalar_region(self) -> None:
        if not self.on_scalars:
            raise self.error("cannot be run: StableHLO defines it only for scalar initial values")

    @property
    def combiner(self) -> type[Binary] | None:
        """The one op that the region applies to its two arguments, if it does nothing else.

        The arguments are in order, unless the op is commutative.
        """
        block = self.regions[-1].entry
        op = block.first if self.on_scalars else None
        if not isinstance(op, Binary) or op.following is not block.last or op.properties:
            return None
        in_order = op.args == block.args or (op.commutative and op.args[::-1] == block.args)
        return type(op) if in_order and block.last.args == op.results else None

    def _combined(self, shape: Shape) -> list[Type]:
        """The results: the region decides their elements, which may be wider than the inputs'."""
        return [types.tensor(shape, v.element) for v in self.regions[-1].entry.last.args]

    def _check_reducer(
        self, inputs: Sequence[Value], initial: Sequence[Value] = (), room: Shape = ()
    ) -> None:
        """StableHLO's verifier also allows a region on tensors with some of the sizes in `room`."""
        self.need(inputs, "at least one input")
        region = self.regions[-1]
        held = types_of(region.entry.last.args)
        for type_ in held:
            left = iter(room)
            fits = types.is_tensor(type_) and types.is_ranked(type_)
            fits = fits and all(any(sizes_agree(n, r) for r in left) for n in types.shape_of(type_))
            self.need(fits, f"a region on scalars, not {spell(type_)}")
        for value, type_ in zip(initial, held):
            fits = shapes_agree(value.shape, types.shape_of(type_))
            self.need(fits, "initial values of the shape that its region returns")
        if len(held) != len(inputs):
            raise self.error(f"has {len(inputs)} inputs, but its region returns {len(held)} values")
        self.need_signature("region", region, held * 2, held)
        for value, type_ in zip((*inputs, *initial), held * 2):
            if value.element is not types.element_of(type_) and not _widens(value.type, type_):
                raise self.error("needs a region on its inputs' element types, or wider ones")


class Reduce(Reducing, Foldable):
    name = "stablehlo.reduce"
    syntax = "($pairs) $rest"
    rounds_freely = True
    shown = ("dimensions",)
    inputs = Operands()
    init_values = Operands()
    dimensions = Prop(INTS)
    body = Body()
    result_count = None

    def infer(self) -> Sequence[Type]:
        return self._combined(without(common_shape(self.inputs), self.dimensions))

    def constrain(self) -> None:
        inputs = self.inputs
        self._check_reducer(
            inputs, self.init_values, without(common_shape(inputs), self.dimensions)
        )
        self.need_same_shape("its inputs", inputs)
        self.need_dimensions("dimensions", self.dimensions, inputs[0].rank)

    @staticmethod
    def read_pairs(reader: Reader, draft: Draft) -> None:
        inputs, initial = (draft.operands.setdefault(key, []) for key in ("inputs", "init_values"))
        while not inputs or reader.match(_NEXT_PAIR):
            inputs.append(reader.operand())
            reader.expect("init", ":")
            initial.append(reader.operand())

    def write_pairs(self, printer: Printer) -> str:
        pairs = zip(map(printer.value, self.inputs), map(printer.value, self.init_values))
        return "), (".join([f"{value} init: {initial}" for value, initial in pairs])

    @staticmethod
    def read_rest(reader: Reader, draft: Draft) -> None:
        at, applied = reader.position, reader.word() if reader.accept("applies") else None
        reader.expect("across", "dimensions", "=")
        draft.set(dimensions=INTS.read(reader))
        reader.attrs(draft)
        reader.expect(":")
        read_signature(reader, draft)
        if applied is None:
            reader.expect("reducer")
            pairs: list[list[Parameter]] = []
            while reader.peek("("):
                pairs.append(reader.listed("()", reader.parameter))
            if any(len(pair) != 2 for pair in pairs):
                raise reader.error("the arguments of a reducer come in pairs")
            draft.regions.append(reader.region([pair[i] for i in (0, 1) for pair in pairs]))
            return
        kind = OP_CLASSES.get(applied)
        if kind is None or not issubclass(kind, Binary) or kind.property_fields:
            raise reader.error(f"'{applied}' is not a binary op that a reduce can apply", at)
        draft.regions.append(region := combining(kind, draft.args()[0].element))
        for op in region.entry:
            op.origin = at

    def write_rest(self, printer: Printer) -> str:
        attrs = printer.attrs(self)
        text = f"across dimensions = {INTS.write(self.dimensions)}{' ' * bool(attrs)}{attrs}"
        text += f" : {write_signature(self, printer)}"
        if self._is_compact():
            return f"applies {self.block.contents()[0].name} {text}"
        arguments = list(map(printer.parameter, self.block.args))
        pairs = zip(arguments, arguments[len(arguments) // 2 :])
        header = " ".join([f"({first}, {second})" for first, second in pairs])
        return f"{text}\n reducer{header} {printer.region(self.body, header=False)}"

    def _is_compact(self) -> bool:
        kind, block = self.combiner, self.block
        if kind is None or not kind.commutative or not kind.name.startswith("stablehlo."):
            return False
        op, plain = block.contents()[0], scalar(self.args[0].element)
        if op.args != block.args or op.attributes or block.last.attributes:
            return False
        return all(value.type is plain for value in (*op.args, op.result))


class ReduceWindow(Reducing, Foldable):
    name = "stablehlo.reduce_window"
    rounds_freely = True
    inputs = Operands()
    init_values = Operands()
    window_dimensions = Prop(INTS)
    window_strides = optional(INTS)
    base_dilations = optional(INTS)
    window_dilations = optional(INTS)
    padding = optional(PAIRS)
    body = Body()
    result_count = None

    @property
    def window(self) -> Window:
        dilations = self.base_dilations, self.window_dilations
        return Window.of(self.window_dimensions, self.window_strides, self.padding, *dilations)

    def infer(self) -> Sequence[Type]:
        return self._combined(self.window.positions(common_shape(self.inputs)))

    def constrain(self) -> None:
        self._check_reducer(self.inputs, self.init_values, self.window_dimensions)
        self.need_same_shape("its inputs", self.inputs)
        self.window.check(self, self.args[0].rank)


class SelectAndScatter(Reducing):
    name = "stablehlo.select_and_scatter"
    operand = Operand()
    source = Operand()
    init_value = Operand()
    window_dimensions = optional(INTS)
    window_strides = optional(INTS)
    padding = optional(PAIRS)
    select = Body()
    scatter = Body()

    @property
    def window(self) -> Window:
        return Window.of(self.window_dimensions or (), self.window_strides, self.padding)

    def infer(self) -> Sequence[Type]:
        return self._combined(self.operand.shape)

    def constrain(self) -> None:
        compared = [scalar(self.operand.element)] * 2
        self.need_signature("select region", self.select, compared, [scalar(types.i1)])
        self._check_reducer([self.source], [self.init_value])
        self.need_same_element("operand and source", self.args[:2])
        self.window.check(self, self.operand.rank)
        fits = shapes_agree(self.source.shape, self.window.positions(self.operand.shape))
        self.need(fits, "an element of the source for each place of the window")


class Sort(Foldable):
    name = "stablehlo.sort"
    inputs = Operands()
    dimension = Prop(INT, -1)
    """A negative one counts from the end."""
    is_stable = Prop(BOOL, False)
    comparator = Body()
    result_count = None
    ends_with = (Return,)

    def infer(self) -> Sequence[Type]:
        return types_of(self.args)

    def constrain(self) -> None:
        self.need(self.args, "at least one input")
        self.need_same_shape("its inputs", self.args)
        rank = self.args[0].rank
        self.need(-rank <= self.dimension < rank, f"a dimension of a tensor of rank {rank}")
        compared = [scalar(value.element) for value in self.args for _ in range(2)]
        self.need_signature("comparator", self.comparator, compared, [scalar(types.i1)])


class Map(HloOp):
    name = "stablehlo.map"
    inputs = Operands()
    dimensions = Prop(INTS)
    computation = Body()
    ends_with = (Return,)

    def infer(self) -> Sequence[Type]:
        return [types.tensor(common_shape(self.args), v.element) for v in self.block.last.args]

    def constrain(self) -> None:
        self.need(self.args, "at least one input")
        self.need_same_shape("its inputs", self.args)
        self.need(self.dimensions == tuple(range(self.args[0].rank)), "all dimensions, in order")
        scalars = [scalar(value.element) for value in (*self.args, self.result)]
        self.need_signature("computation", self.computation, scalars[:-1], scalars[-1:])
