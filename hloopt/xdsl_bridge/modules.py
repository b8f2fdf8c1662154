"""A caller's `ModuleOp` as a program, and a program as a `ModuleOp`."""

from xdsl.dialects.builtin import ModuleOp

from hloopt.analysis.verify import verify
from hloopt.dialects.builtin import Module
from hloopt.formats.text import room_to_work, write
from hloopt.xdsl_bridge.importing import Importer
from hloopt.xdsl_bridge.irdl import loaded_dialects


def text_of(stock: ModuleOp) -> str:
    """Our own exact text of it, which messages point into and the cache knows it by."""
    with room_to_work():
        verify(module := Importer(loaded_dialects().kinds).module(stock))
        return write(module, debug_info=True)


def module_op_of(module: Module) -> ModuleOp:
    return loaded_dialects().exporter().module(module)
