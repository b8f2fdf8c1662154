"""A dialect with one of each thing that IRDL offers."""

from xdsl.dialects import builtin, func
from xdsl.dialects.builtin import IntegerAttr, StringAttr, SymbolRefAttr, i32
from xdsl.ir import Dialect, ParametrizedAttribute, TypeAttribute
from xdsl.irdl import (
    AttrSizedOperandSegments,
    IRDLOperation,
    irdl_attr_definition,
    irdl_op_definition,
    operand_def,
    opt_operand_def,
    opt_prop_def,
    prop_def,
    region_def,
    result_def,
    successor_def,
    traits_def,
    var_operand_def,
)
from xdsl.traits import (
    Commutative,
    HasParent,
    IsTerminator,
    MemoryReadEffect,
    MemoryWriteEffect,
    Pure,
    RecursiveMemoryEffect,
    SymbolTable,
)
from xdsl.utils.exceptions import VerifyException


@irdl_attr_definition
class BoxType(ParametrizedAttribute, TypeAttribute):
    name = "mine.box"
    element: builtin.IntegerType
    size: IntegerAttr

    def verify(self):
        if self.size.value.data < 1:
            raise VerifyException("a box cannot be empty")


@irdl_attr_definition
class TagAttr(ParametrizedAttribute):
    name = "mine.tag"
    text: StringAttr


@irdl_op_definition
class BoxOp(IRDLOperation):
    name = "mine.box"
    x = operand_def(i32)
    tag = opt_prop_def(TagAttr)
    scale = prop_def(IntegerAttr, default_value=IntegerAttr(1, i32))
    box = result_def(BoxType)
    traits = traits_def(Pure())
    assembly_format = "`(` $x `)` (`tag` $tag^)? (`scale` $scale^)? attr-dict `:` type($box)"


@irdl_op_definition
class MinusOp(IRDLOperation):
    """Its text names the operands in the other order."""

    name = "mine.subtract"
    lhs, rhs = operand_def(i32), operand_def(i32)
    res = result_def(i32)
    traits = traits_def(Pure())
    assembly_format = "$rhs `from` $lhs attr-dict"


@irdl_op_definition
class MeetOp(IRDLOperation):
    name = "mine.meet"
    lhs, rhs = operand_def(i32), operand_def(i32)
    res = result_def(i32)
    traits = traits_def(Pure(), Commutative())


@irdl_op_definition
class ConstantOp(IRDLOperation):
    name = "mine.constant"
    value = prop_def()
    res = result_def()
    traits = traits_def(Pure())
    assembly_format = "$value attr-dict `->` type($res)"


@irdl_op_definition
class PeekOp(IRDLOperation):
    name = "mine.peek"
    res = result_def(i32)
    traits = traits_def(MemoryReadEffect())
    assembly_format = "attr-dict"


@irdl_op_definition
class PokeOp(IRDLOperation):
    name = "mine.poke"
    values = var_operand_def(i32)
    mask = opt_operand_def(builtin.i1)
    irdl_options = (AttrSizedOperandSegments(as_property=True),)
    traits = traits_def(MemoryWriteEffect())
    assembly_format = "`[` $values `]` (`if` $mask^)? attr-dict"


@irdl_op_definition
class RepeatOp(IRDLOperation):
    """Its form is handwritten, and leaves out any attributes."""

    name = "mine.repeat"
    start = operand_def(i32)
    res = result_def(i32)
    body = region_def("single_block")
    traits = traits_def(RecursiveMemoryEffect())

    @classmethod
    def parse(cls, parser):
        argument = parser.parse_argument(expect_type=False).resolve(i32)
        parser.parse_punctuation("=")
        start = parser.parse_operand(i32)
        return cls(operands=[start], result_types=[i32], regions=[parser.parse_region([argument])])

    def print(self, printer):
        printer.print_string(" ")
        printer.print_block_argument(self.body.block.args[0], print_type=False)
        printer.print_string(" = ")
        printer.print_ssa_value(self.start)
        printer.print_string(" ")
        printer.print_region(self.body, print_entry_block_args=False)


@irdl_op_definition
class ScopeOp(IRDLOperation):
    name = "mine.scope"
    res = result_def(i32)
    body = region_def()
    traits = traits_def(Pure())
    assembly_format = "$body attr-dict"


@irdl_op_definition
class YieldOp(IRDLOperation):
    name = "mine.yield"
    x = operand_def(i32)
    traits = traits_def(IsTerminator(), HasParent(RepeatOp, ScopeOp))
    assembly_format = "$x attr-dict"


@irdl_op_definition
class JumpOp(IRDLOperation):
    name = "mine.jump"
    target = successor_def()
    traits = traits_def(IsTerminator())
    assembly_format = "$target attr-dict"


@irdl_op_definition
class SpawnOp(IRDLOperation):
    name = "mine.spawn"
    callee = prop_def(SymbolRefAttr)
    assembly_format = "$callee attr-dict"

    def verify_(self):
        if not isinstance(SymbolTable.lookup_symbol(self, self.callee), func.FuncOp):
            raise VerifyException("there is no such function")


OPS = [BoxOp, MinusOp, MeetOp, ConstantOp, PeekOp, PokeOp, RepeatOp, ScopeOp, YieldOp, JumpOp]
Mine = Dialect("mine", [*OPS, SpawnOp], [BoxType, TagAttr])
