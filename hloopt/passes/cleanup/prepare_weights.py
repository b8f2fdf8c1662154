# /// pass
# summary = "Move the work on constants and on the arguments of --bind into a function that runs once."
# needs = "bound-arguments"
# ///
"""`@main_prepare` takes the bound arguments, and `@main` takes what it returns as its last ones.

It asks ops only for their effects, so it serves StableHLO and linalg, and may run again after
packing. A value is stored only if it is about as small as the weights that it comes from. So a
broadcast, a mask and a widened copy are still computed where they are used.
"""

from collections.abc import Hashable, Iterable, Sequence
from typing import Any

from hloopt.analysis.cost import INSTRUCTIONS, body_instructions, bytes_in, instructions
from hloopt.analysis.effects import TRAPS, Effects
from hloopt.analysis.signature import RESULT, signature_of, updates_of
from hloopt.analysis.structural_keys import Structures
from hloopt.analysis.symbols import Namer, symbol_table
from hloopt.analysis.weights import bound_arguments, has_data, preparation_of
from hloopt.core import attributes, types
from hloopt.core.attribute_names import BOUND, KEPT, PREPARE, SIGNATURE
from hloopt.core.nodes import Argument, Block, Op, Value
from hloopt.core.types import Type
from hloopt.dialects import func
from hloopt.dialects import stablehlo as hlo
from hloopt.dialects.builtin import Module

_PADDING, _TINY = 1.5, 256
"""A stored value may be so many times its weights, as whole panels are; or of so many bytes."""
_TRANSFORMED = 4
"""Or so many times, if it is a product: a filter is, once it is transformed for Winograd."""
_SLIVER_SHARE, _LARGEST_SLIVER = 128, 1 << 20
_COPIES, _TABLES = 5, 16 << 20
"""All stored values together may be so many times the weights, and so many bytes more."""


def run(module: Module) -> bool:
    marked = [op for op in module.block if isinstance(op, func.Func) and BOUND in op.attributes]
    changed = False
    for function in marked:
        is_bufferized = any(RESULT in marks for marks in function.argument_attributes())
        if not (is_bufferized or any(map(types.is_memref, function.inputs))):
            changed |= _Split(function, module).run()
    return changed


def _size(value: Value) -> int:
    is_array = types.is_tensor(value.type) and types.kind_of(value.type)
    return bytes_in(value) if is_array else 0


def _is_free(op: Op) -> bool:
    """Whether it becomes index arithmetic in its users."""
    return op.is_view or isinstance(op, hlo.Rearranging)


class _Split:
    def __init__(self, function: func.Func, module: Module) -> None:
        self._function, self._module = function, module
        self._effects, self._structures = Effects(module), Structures()
        self._copies: dict[Any, Any] = {}
        """The value in the new function for one in the old."""
        self._equal: dict[Hashable, Op] = {}
        self._content: dict[Value, int] = {}
        """For each value that no call changes, how many bytes of weights it holds."""
        self._computed: set[Value] = set()
        """Those of them that are more than views of weights."""
        self._ops: list[Op] = []

        args, recorded = function.block.args, signature_of(function).inputs.data
        if len(recorded) != len(args) or not all(map(types.is_ranked, recorded)):
            raise function.error("cannot bind arguments beside tuples, tokens or unranked tensors")
        self._declared: dict[Value, Type] = dict(zip(args, recorded))
        """The types that callers see, where lowering has changed those of the values."""
        self._marks: dict[Value, Any] = dict(zip(args, function.argument_attributes()))
        self._earlier = preparation_of(function)
        self._block = self._resume() if self._earlier else self._start()

    def _start(self) -> Block:
        function, block, positions = self._function, Block(), bound_arguments(self._function) or ()
        for at in positions:
            if at >= len(function.inputs) or at in updates_of(function):
                raise function.error(f"cannot bind argument {at}")
            arg = function.block.args[at]
            self._copies[arg] = copy = block.add_arg(arg.type)
            self._declared[copy] = self._declared[arg]
        return block

    def _resume(self) -> Block:
        assert self._earlier is not None
        prepare, _, kept = self._earlier
        block, args = prepare.block, self._function.block.args
        passed = [*(block.args[at] for at in kept if at < len(block.args)), *block.last.args]
        own = args[len(args) - len(passed) :]
        if [value.type for value in passed] != [arg.type for arg in own]:
            raise self._function.error(f"does not take what @{prepare.sym_name} gives")
        self._copies.update(zip(own, passed))
        self._declared.update(zip(passed, map(self._declared.__getitem__, own)))
        # Last, since a cast that lowers to nothing returns a weight under another type.
        self._declared.update(zip(block.args, signature_of(prepare).inputs))
        return block

    def run(self) -> bool:
        weights = [arg for arg in self._function.block.args if arg in self._copies]
        self._content.update({arg: _size(arg) for arg in weights})
        self._find(self._function.block, allowed=TRAPS)
        stored = self._choose(_COPIES * sum(map(_size, self._sources(weights))) + _TABLES)
        if not stored and (self._earlier or not weights):
            return False
        for call in self._module.find(func.Call):
            if call.callee == self._function.sym_name:
                raise call.error("calls a function that binds its arguments")
        self._move(stored, weights)
        return True

    def _sources(self, weights: Sequence[Value]) -> list[Value]:
        return [*weights, *(op.result for op in self._ops if op.is_constant and has_data(op))]

    def _find(self, block: Block, allowed: int) -> None:
        """`allowed` are the effects that do no harm: a nested op might never have run."""
        content = self._content
        for op in block:
            if op.results and all(value in content for value in op.args):
                operands = dict.fromkeys(op.used_values())
                if all(v in content for v in operands) and not self._effects.of(op) & ~allowed:
                    self._add(op, operands)
                    continue
            if (op.is_loop or op.is_branch) and not op.is_parallel:
                for region in op.regions:
                    for inner in region:
                        self._find(inner, 0)

    def _add(self, op: Op, operands: Iterable[Value]) -> None:
        self._ops.append(op)
        read = sum(map(self._content.__getitem__, operands))
        for result in op.results:
            size = _size(result)
            self._content[result] = size if op.is_constant and has_data(op) else min(size, read)
        if not (op.is_constant or (_is_free(op) and op.args[0] not in self._computed)):
            self._computed.update(op.results)

    def _choose(self, room: int) -> list[Value]:
        """From the last op back: the values that the rest of the function reads and that are
        worth storing. The op of any other stays, and so reads its own operands."""
        moved, stored = set(self._ops), list[Value]()
        counted, names = set[int](), self._names()
        wanted = {
            value
            for op in self._function.descendants()
            if moved.isdisjoint((op, *op.ancestors()))
            for value in op.args
        }
        for op in reversed(self._ops):
            results = [result for result in op.results if result in wanted]
            size = sum(_size(result) for result in results if names[result] not in counted)
            if size <= room and all(map(self._is_worth_storing, results)):
                room -= size
                counted.update(names[result] for result in results)
                stored += reversed(results)
            else:
                wanted.update(op.used_values() if results else ())
        return stored[::-1]

    def _is_worth_storing(self, value: Value) -> bool:
        op, size, content = value.op, _size(value), self._content[value]
        if op is None or not size:
            return False
        if value not in self._computed:  # A copy of a sliver may let a whole weight go.
            whole = self._content[op.args[0]] if _is_free(op) else 0
            return size <= min(whole // _SLIVER_SHARE, _LARGEST_SLIVER)
        most = _TRANSFORMED if isinstance(op, hlo.DotGeneral) else _PADDING
        if content and size <= max(most * content, _TINY):
            return True
        work = body_instructions(op) if op.regions else instructions(op)
        is_table = size <= _TABLES // 2 and content * 32 < size and not op.is_loop
        return is_table and work >= INSTRUCTIONS["transcendental"]

    def _names(self) -> dict[Value, int]:
        """Equal values get one number: each use of a weight has a pack of its own."""
        numbers: dict[Hashable, int] = {}
        names: dict[Value, int] = {arg: ~at for at, arg in enumerate(self._function.block.args)}
        for op in self._ops:
            key = self._key(op, names)
            for result in op.results:
                names[result] = numbers.setdefault((key, result.index), len(numbers))
        return names

    def _key(self, op: Op, names: dict[Any, Any]) -> Hashable:
        pattern, captures = self._structures.of(op) if op.regions else (-1, ())
        return op.form, pattern, *[names[value] for value in (*op.args, *captures)]

    def _move(self, stored: list[Value], weights: list[Argument]) -> None:
        function, block, copies = self._function, self._block, self._copies
        if self._earlier:
            block.last.remove()
        needed = set(stored)
        for op in reversed(self._ops):
            if not needed.isdisjoint(op.results):
                needed.update(op.used_values())
        for op in self._ops:
            if not needed.isdisjoint(op.results):
                if (key := self._key(op, copies)) not in self._equal:
                    self._equal[key] = block.append(op.copy(copies))
                copies.update(zip(op.results, self._equal[key].results))
        others = [arg for arg in function.block.args if arg not in copies]
        receivers: dict[Value, Argument] = {}
        for arg in weights:
            if receivers.setdefault(copies[arg], arg) is not arg:
                arg.replace_uses(receivers[copies[arg]])
        for value in stored:
            if (copy := copies[value]) not in receivers:
                receivers[copy] = function.block.add_arg(value.type)
            value.replace_uses(receivers[copy])
        for op in reversed(self._ops):
            if not any(result.used for result in op.results):
                op.remove()
        kept = [arg for arg in block.args if arg in receivers and receivers[arg].used]
        results = [value for value, arg in receivers.items() if value.op and arg.used]
        block.append(func.Return.build(results))
        function.block.set_args([*others, *(receivers[value] for value in (*kept, *results))])
        self._describe(others, kept, results)

    def _describe(self, others: Sequence[Value], kept: list[Any], results: list[Value]) -> None:
        function, block = self._function, self._block
        marks = [self._marks[arg] for arg in others]
        marks += [{BOUND: attributes.unit}] * (len(kept) + len(results))
        outputs = signature_of(function).outputs
        function.refresh_type()
        function.set_argument_attributes(marks)
        function.set_attribute(KEPT, attributes.dense_array(arg.index for arg in kept))
        if self._earlier:
            prepare = self._earlier.function
            assert isinstance(prepare, func.Func)
            prepare.set_result_attributes([])
            prepare.refresh_type()
        else:
            name, taken = f"{function.sym_name}_prepare", symbol_table(self._module)
            name = Namer(taken).fresh(name) if name in taken else name
            prepare = func.Func.define(name, block, private=False).placed_like(function)
            self._module.block.insert(prepare, function.following)
            function.set_attribute(PREPARE, attributes.symbol_ref(name))
        if SIGNATURE in function.attributes or SIGNATURE in prepare.attributes:
            inputs, given = self._types([*others, *kept, *results]), self._types(results)
            function.set_attribute(SIGNATURE, types.function(inputs, outputs))
            prepare.set_attribute(SIGNATURE, types.function(self._types(block.args), given))

    def _types(self, values: Iterable[Value]) -> list[Type]:
        return [self._declared.get(value, value.type) for value in values]
