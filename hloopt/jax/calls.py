"""Taking calls as `jax.jit` does: which arguments are static, and when to compile anew."""

import inspect
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache, wraps
from typing import Any, NamedTuple

import jax

from hloopt.errors import Error
from hloopt.formats.jax_internals import private

Function = Callable[..., Any]
Numbers = int | Sequence[int] | None
Names = str | Iterable[str] | None

_tracing = ContextVar("tracing", default=False)


@contextmanager
def tracing() -> Iterator[None]:
    """While an entry point traces, those that it calls become part of its program."""
    token = _tracing.set(True)
    try:
        yield
    finally:
        _tracing.reset(token)


@cache
def _settings_reader() -> Any:
    """What gives the settings that tracing depends on, such as `jax_enable_x64`."""
    return private("jax._src.config.trace_context", "calling hloopt.jax.jit or optimize")


def is_plain_jit() -> bool:
    """Whether a call is `jax.jit`'s to make: it is inlined, or the user is debugging eagerly."""
    return _tracing.get() or bool(jax.config.jax_disable_jit)  # type: ignore[attr-defined]


def also_a_decorator(transform: Function) -> Function:
    """Given steps or options but no function, `transform` waits for one."""

    @wraps(transform)
    def flexible(*args: Any, **options: Any) -> Any:
        if args and not isinstance(args[0], str):
            return transform(*args, **options)
        return lambda function: transform(function, *args, **options)

    return flexible


class Call(NamedTuple):
    """The leaves of the dynamic arguments, and all else that is needed to make the call."""

    leaves: list[Any]
    tree: Any
    static: tuple[tuple[int | str, type, Hashable], ...]
    """Position or keyword, type and value: 1, 1.0 and True are equal, but trace differently."""

    @property
    def is_traced(self) -> bool:
        return any(isinstance(leaf, jax.core.Tracer) for leaf in self.leaves)

    def key(self) -> Hashable:
        """Equal for calls that JAX would trace alike."""
        return self.tree, self.static, tuple(map(jax.typeof, self.leaves)), _settings_reader()()

    def apply(self, function: Function, leaves: Iterable[Any]) -> Any:
        """Make the call, with other leaves."""
        args, kwargs = jax.tree.unflatten(self.tree, leaves)
        for place, _, value in self.static:
            if isinstance(place, int):
                args.insert(place, value)
            else:
                kwargs[place] = value
        return function(*args, **kwargs)


class Statics:
    """Given only positions or only names, it finds the others in the function's signature."""

    def __init__(self, function: Function, numbers: Numbers, names: Names) -> None:
        self._numbers = {numbers} if isinstance(numbers, int) else set(numbers or ())
        self._names = {names} if isinstance(names, str) else set(names or ())
        if (numbers is None) != (names is None):
            for position, parameter in enumerate(inspect.signature(function).parameters.values()):
                marked = position in self._numbers or parameter.name in self._names
                if marked and parameter.kind is parameter.POSITIONAL_OR_KEYWORD:
                    self._numbers.add(position)
                    self._names.add(parameter.name)

    def jit(self, function: Function, **options: Any) -> Any:
        """`jax.jit` with these static arguments, which it checks against the signature."""
        numbers, names = sorted(self._numbers), sorted(self._names)
        return jax.jit(function, static_argnums=numbers, static_argnames=names, **options)

    def split(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Call:
        positions = sorted({n % len(args) for n in self._numbers if -len(args) <= n < len(args)})
        static: list[tuple[int | str, Any]] = [(n, args[n]) for n in positions]
        static += [(name, kwargs[name]) for name in sorted(self._names & kwargs.keys())]
        for place, value in static:
            try:
                hash(value)
            except TypeError as error:
                raise Error(f"static argument {place!r} must be hashable: {error}") from None
        dynamic = (
            [value for n, value in enumerate(args) if n not in positions],
            {name: value for name, value in kwargs.items() if name not in self._names},
        )
        leaves, tree = jax.tree.flatten(dynamic)
        return Call(leaves, tree, tuple((place, type(value), value) for place, value in static))
