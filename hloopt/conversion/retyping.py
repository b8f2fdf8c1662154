"""Changing the type of a value that is already in use."""

from collections.abc import Callable

from hloopt.core.nodes import Op, Value
from hloopt.core.types import Type
from hloopt.dialects import tensor


def retype(value: Value, type_: Type, follows: Callable[[Op], bool] = lambda op: False) -> None:
    """Give a tensor a more static type. A user that cannot follow gets a cast to the old one."""
    old = value.type
    value.retype(type_)
    if old is not type_ and not all(map(follows, value.users)):
        cast = tensor.Cast.build(value, types=[old])
        value.home.insert(cast, value.op.following if value.op else value.home.first)
        value.replace_uses(cast.result, lambda op: op is not cast and not follows(op))
