"""The arguments that callers of a `jax.export` artifact pass, where its `@main` takes others.

JAX drops the arguments that a function does not use, and puts the platform's index in front when
it exports for several. This imports no IR, so a kernel from the cache can use it.
"""

from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from hloopt.errors import Error


class CallingConvention(NamedTuple):
    arguments: int
    """How many the caller passes."""
    kept: tuple[int, ...]
    """The positions of those that the function takes."""
    platform: tuple[int, ...] = ()
    """The CPU's index, if the function takes a platform's index first."""

    def __str__(self) -> str:
        def array(numbers: Sequence[int]) -> str:
            return f"array<i64{': ' * bool(numbers)}{', '.join(map(str, numbers))}>"

        lists = f"kept = {array(self.kept)}, platform = {array(self.platform)}"
        return f"{{arguments = {self.arguments}, {lists}}}"

    def taken(self, given: Sequence[Any], check: Callable[[Sequence[Any]], object]) -> list[Any]:
        """The function's own arguments, from the caller's list or from its own.

        If both are of one length, `check` decides: it raises for arguments of the wrong types.
        """
        own = len(self.platform) + len(self.kept)
        if len(given) == self.arguments:
            chosen = [*self.platform, *(given[position] for position in self.kept)]
            if own != self.arguments:
                return chosen
            with suppress(Error):
                check(chosen)
                return chosen
        if len(given) != own:
            wanted = f"{self.arguments} argument{'s' * (self.arguments != 1)}"
            index = "the platform's index and " * len(self.platform)
            raise Error(
                f"expected {wanted}, got {len(given)}",
                notes=[f"or pass only {index}those that the export kept: {list(self.kept)}"],
            )
        return list(given)

    def passed(self, own: Sequence[Any]) -> list[Any]:
        """The caller's list for the function's own, with None for each dropped argument."""
        kept = dict(zip(self.kept, own[len(self.platform) :]))
        return [kept.get(position) for position in range(self.arguments)]
