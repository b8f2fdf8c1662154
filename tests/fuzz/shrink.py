"""Making a failing case small."""

from contextlib import suppress

import hloopt
from hloopt.core.nodes import Block
from hloopt.dialects.builtin import Module
from hloopt.dialects.func import Func, Return
from hloopt.formats.text import read, write


def shrink(case, fails):
    """A case that still `fails`, and that no single step below makes smaller."""
    while smaller := next(filter(fails, _smaller(case)), None):
        case = smaller
    return case


def _size(case):
    return case.text.count("\n"), len(case.text)


def _smaller(case):
    if case.steps:
        yield case._replace(steps=())
    if "call @" in case.text:
        yield case._replace(text=hloopt.optimize(case.text, "--inline", "--symbol-dce"))
    ops = _function(case).block.contents()[:-1]
    places = [(at, result.index) for at, op in enumerate(ops) for result in op.results]
    edits = [(_return_only, place) for place in places]
    edits += [(_make_argument, at) for at in reversed(range(len(ops))) if ops[at].args]
    edits += [(_bypass, at) for at, op in enumerate(_function(case).descendants()) if op.results]
    for edit, place in edits:
        with suppress(hloopt.Error):
            if (candidate := edit(case, place)) and _size(candidate) < _size(case):
                yield candidate
    for at in range(len(case.steps)):
        yield case._replace(steps=case.steps[:at] + case.steps[at + 1 :])


def _function(case):
    return read(case.text).block.first


def _rebuilt(case, block, results, arguments):
    """The ops and arguments of a block that the results need."""
    block.last.remove()
    block.append(Return.build(results))
    for op in reversed(block.enclosing.descendants()):
        if op.results and not any(result.used for result in op.results):
            op.remove()
    used = [(arg, array) for arg, array in zip(block.args, arguments, strict=True) if arg.used]
    new, module = Block(arg.type for arg, _ in used), Module.empty()
    module.attributes = block.enclosing.enclosing.attributes
    copies = dict(zip([arg for arg, _ in used], new.args))
    for op in block:
        new.append(op.copy(copies))
    module.block.append(Func.define("main", new, private=False))
    for callee in block.enclosing.enclosing.block.contents()[1:]:
        module.block.append(callee.copy({}))
    text = hloopt.optimize(write(module), "--symbol-dce")
    return case._replace(text=text, arguments=[array for _, array in used])


def _return_only(case, place):
    block = _function(case).block
    return _rebuilt(case, block, [block.contents()[place[0]].results[place[1]]], case.arguments)


def _make_argument(case, at):
    """An op's results become arguments that hold what it gave."""
    block = _function(case).block
    prefix = _rebuilt(case, block, block.contents()[at].results, case.arguments)
    values = hloopt.interpret(prefix.text, *prefix.arguments)
    block = _function(case).block
    op = block.contents()[at]
    op.replace([block.add_arg(result.type) for result in op.results])
    return _rebuilt(case, block, block.last.args, [*case.arguments, *values])


def _bypass(case, at):
    """An op gives way to operands of its results' types. A loop's counter must keep counting."""
    function = _function(case)
    op = function.descendants()[at]
    values = [next((x for x in op.args if x.type is r.type), None) for r in op.results]
    if None in values or not op.results[-1].shape:
        return None
    op.replace(values)
    return _rebuilt(case, function.block, function.block.last.args, case.arguments)
