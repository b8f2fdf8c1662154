# /// pass
# summary = "Write results over arguments. The caller passes writable arrays, and gets only the other results."
# options.arguments = { type = "ints", default = [], help = "Their positions. By default, those that JAX marks as donated." }
# options.results = { type = "ints", default = [], help = "The position of each one's result. By default the first ones, in order." }
# options.function = { default = "main", help = "The function to change." }
# ///
"""This only marks the arguments. `--one-shot-bufferize` acts on the marks."""

from collections.abc import Sequence

from xdsl.dialects.builtin import IntegerAttr

from hloopt.analysis.signature import entry_function, updates_of
from hloopt.core import attributes, types
from hloopt.core.attribute_names import IN_PLACE
from hloopt.dialects.builtin import Module


def run(module: Module, *, arguments: Sequence[int], results: Sequence[int], function: str) -> bool:
    entry = entry_function(module, function)
    marks = [dict(entries) for entries in entry.argument_attributes()]
    if results and len(results) != len(arguments):
        raise entry.error("needs as many results as arguments for --update-in-place")
    wanted = dict(zip(arguments, results or range(len(arguments)))) or {
        at: attributes.number_of(result)
        for at, entries in enumerate(marks)
        if isinstance(result := entries.get("tf.aliasing_output"), IntegerAttr)
    }
    if not wanted:
        raise entry.error("has no donated argument", "name some: --update-in-place=arguments=0")
    before = updates_of(entry)
    for at, result_at in wanted.items():
        if not 0 <= at < len(marks):
            raise entry.error(f"has no argument {at}")
        marks[at][IN_PLACE] = attributes.integer(result_at, types.i64)
    entry.set_argument_attributes(marks)
    return updates_of(entry) != before
