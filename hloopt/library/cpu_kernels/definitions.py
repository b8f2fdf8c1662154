"""Giving each declaration its body."""

from collections.abc import Callable, Sequence
from math import prod

from hloopt.analysis.cpu_kernels import cpu_kernel_of, result_count
from hloopt.core import attributes, types
from hloopt.core.attribute_names import BYTES, CPU_KERNEL, KERNEL
from hloopt.core.nodes import Block, Region
from hloopt.dialects import func, memref
from hloopt.dialects.builtin import Module
from hloopt.dialects.common import layouts
from hloopt.emit import Builder
from hloopt.emit.buffers import allocate
from hloopt.library.cpu_kernels.code import Code, Library
from hloopt.library.cpu_kernels.fft import emit_fft

_EMITTERS: dict[str, Callable[..., None]] = {"fft": emit_fft}


def define_kernels(module: Module, declarations: Sequence[func.Func]) -> None:
    library = Library(module)
    workspaces = {function.sym_name: _define(library, function) for function in declarations}
    for call in module.find(func.Call):
        if size := workspaces.get(call.callee):
            b, element = Builder.before(call), call.args[0].element
            buffer = allocate(b, types.memref([size], element))
            given = b(memref.Cast, buffer, to=types.memref([types.DYNAMIC], element))
            b.add(call.copy_with([*call.args, given]))
            b.add(memref.Dealloc.build(buffer))
            call.remove()


def _define(library: Library, function: func.Func) -> int:
    """Returns the elements of its workspace."""
    kernel, inputs = cpu_kernel_of(function), function.inputs
    if function.outputs or not all(types.is_memref(t) and layouts.is_plain(t) for t in inputs):
        raise function.error(f"needs dense buffers for its {CPU_KERNEL}")
    block, count = Block(inputs), result_count(kernel)
    code = Code(library, block, types.element_of(inputs[0]), function)
    _EMITTERS[kernel.name](code, block.args[:-count], block.args[-count:], **kernel.options)
    code.b.add(func.Return.build(()))
    function.set_regions([Region(block)])
    function.refresh_type()
    function.set_argument_attributes([{} for _ in block.args])
    function.update(no_inline=True)
    function.set_attribute(CPU_KERNEL, None)
    function.set_attribute(KERNEL, attributes.unit)
    size = sum(prod(types.shape_of(type_)) * types.byte_width(type_) for type_ in inputs)
    function.set_attribute(BYTES, attributes.integer(size))
    return code.workspace_size
