"""A dialect with one op, written in xDSL's IRDL."""

from xdsl.dialects.builtin import DenseArrayBase, TensorType, f32
from xdsl.ir import Dialect
from xdsl.irdl import (
    IRDLOperation,
    irdl_op_definition,
    operand_def,
    prop_def,
    result_def,
    traits_def,
)
from xdsl.traits import Pure
from xdsl.utils.exceptions import VerifyException


@irdl_op_definition
class EvalOp(IRDLOperation):
    """A polynomial at each element. The coefficient of the highest power comes first."""

    name = "poly.eval"
    x = operand_def(TensorType.constr(f32))
    coefficients = prop_def(DenseArrayBase.constr(f32))
    result = result_def(TensorType.constr(f32))
    traits = traits_def(Pure())
    assembly_format = "$x `,` $coefficients attr-dict `:` type($x) `->` type($result)"

    def verify_(self) -> None:
        if not len(self.coefficients):
            raise VerifyException("a polynomial needs a coefficient")
        if self.x.type != self.result.type or not self.x.type.has_static_shape():
            raise VerifyException("the operand and the result need one static shape")


Poly = Dialect("poly", [EvalOp])
