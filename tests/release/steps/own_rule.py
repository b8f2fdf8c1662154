"""A rule of one's own, for `--canonicalize=load=own_rule.py`."""

from hloopt.core.nodes import Value
from hloopt.dialects import stablehlo as hlo
from hloopt.rewrite import FAST, Builder, Is, rule


@rule(Is(hlo.Multiply, Is(hlo.Exponential, "x"), Is(hlo.Exponential, "y")), needs=FAST)
def product_of_exponentials(b: Builder, x: Value, y: Value) -> Value:
    """exp(x) * exp(y) is exp(x + y), but for rounding and overflow: hence `needs`.

    There is no need to ask whether the exponentials have other users. The driver commits the
    draft only if it costs less than the ops that really die.
    """
    return b.make(hlo.Exponential, b.make(hlo.Add, x, y))
