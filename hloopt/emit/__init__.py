"""Builders that let a lowering read like the code it generates."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from hloopt.emit.builder import Builder, Index, Loop
    from hloopt.emit.term import Term
else:

    def __getattr__(name: str) -> object:
        """Loaded on first use: StableHLO's rules need none of the dialects that these import."""
        if name not in __all__:
            raise AttributeError(f"module '{__name__}' has no attribute '{name}'")
        return getattr(import_module(f"{__name__}.{'term' if name == 'Term' else 'builder'}"), name)


__all__ = ["Builder", "Index", "Loop", "Term"]
