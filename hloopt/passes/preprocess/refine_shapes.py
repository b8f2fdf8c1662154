# /// pass
# summary = "Make a shape-polymorphic program static, given the types of its arguments."
# stage = "preprocess"
# options.types = { default = "", positional = true, help = "A type or a shape such as 8x128 for each dynamic argument, or for every argument." }
# options.entry = { default = "main", help = "The function that takes them." }
# ///

from hloopt.conversion.to_static import refine_shapes
from hloopt.dialects.builtin import Module


def run(module: Module, *, types: str, entry: str) -> bool:
    return refine_shapes(module, types=types, entry=entry)
