# /// pass
# summary = "Update a loop's carried tensor where it lies, if the update is elementwise."
# stage = "tensor"
# accepts = "tensor"
# ///
"""Otherwise each iteration computes into a new buffer and then copies that back.

An argument that its function updates in place is treated alike.
"""

from hloopt.analysis.loops import covers
from hloopt.analysis.signature import updates_of
from hloopt.core.nodes import Block, Value
from hloopt.dialects import func, linalg, scf, tensor
from hloopt.dialects.builtin import Module


def run(module: Module) -> bool:
    changed = False
    for function in module.find(func.Func):
        for at, result in updates_of(function).items():
            if not function.is_declaration and isinstance(function.block.last, func.Return):
                body = function.block
                changed |= _reuse(body, body.args[at], body.last.args[result])
    for op in module.descendants():
        if isinstance(op, (scf.While, scf.For)):
            body = op.regions[-1].entry
            news = body.last.args
            for old, new in zip(body.args[len(body.args) - len(news) :], news):
                changed |= _reuse(body, old, new)
    return changed


def _reuse(body: Block, old: Value, new: Value) -> bool:
    op = new.made_by(linalg.Generic)
    if op is None or op.parent is not body or old.type is not new.type or op.args.count(old) != 1:
        return False
    read, written = op.args.index(old), len(op.inputs) + new.index
    maps, scalars = list(op.indexing_maps), list(op.block.args)
    blank = op.args[written].made_by(tensor.Empty) and not scalars[written].used
    if not blank or read >= len(op.inputs) or "reduction" in op.iterator_types:
        return False
    if maps[read] != maps[written] or not covers(old, maps[read]) or not _is_last_user(op, old):
        return False
    scalars[read].replace_uses(scalars[written])
    args = [*op.args[:written], old, *op.args[written + 1 :]]
    del args[read], maps[read], scalars[read]
    op.update(indexing_maps=maps, segments=(len(op.inputs) - 1, len(op.outputs)))
    op.set_args(args)
    op.block.set_args(scalars)
    return True


def _is_last_user(op: linalg.Generic, value: Value) -> bool:
    """Whether nothing reads the value after the op has begun to overwrite it."""
    later = op.following
    while later is not None and value not in (*later.args, *later.captures()):
        later = later.following
    return later is None and value not in op.captures()
