"""Values and paths whose behaviour is undefined."""

from hloopt.core import attributes
from hloopt.core.codecs import ANY
from hloopt.core.fields import Prop
from hloopt.core.nodes import Op

COMPLETE = True


class Poison(Op):
    """Any value at all."""

    name = "ub.poison"
    syntax = "$attrs(? <$value>?) : $type(result)"
    value = Prop(ANY, attributes.dialect_attribute("#ub.poison"), elide=True)


class Unreachable(Op):
    name = "ub.unreachable"
    syntax = "$attrs"
    result_count = 0
    terminator = may_trap = True
