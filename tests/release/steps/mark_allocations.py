# /// pass
# summary = "Record on the module that it allocates."
# accepts = "buffer"
# acts-on = ["memref.alloc"]
# aliases = ["mark"]
# ///

from hloopt.dialects.builtin import Module


def run(module: Module) -> bool:
    module.set_attribute("user.allocates", module.attributes["hloopt.target"])
    return True
