# /// pass
# summary = "Drop an attribute from the module and every op in it."
# options.name = { default = "mhlo.sharding", help = "The attribute." }
# ///

from hloopt.dialects.builtin import Module


def run(module: Module, *, name: str) -> bool:
    marked = [op for op in (module, *module.descendants()) if name in op.attributes]
    for op in marked:
        op.set_attribute(name, None)
    return bool(marked)
