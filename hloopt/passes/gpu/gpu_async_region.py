# /// pass
# summary = "Chain the device's work with tokens, so that the host waits only when it must."
# stage = "gpu"
# accepts = "buffer"
# ///
"""The chain goes through loops and branches. The host waits before it touches memory that a
copy has yet to fill or to read, and before it returns."""

from hloopt.core.nodes import Block, Op, Value
from hloopt.dialects import func, gpu, scf
from hloopt.dialects.builtin import Module
from hloopt.emit import Builder
from hloopt.passes.gpu.buffers import accesses

_THREADED = (scf.For, scf.While, scf.If, scf.IndexSwitch)


def run(module: Module) -> bool:
    changed = False
    for function in module.block:
        queued = function.find(gpu.Queued) if isinstance(function, func.Func) else []
        if queued and not any(op.is_async for op in queued) and not function.block.next_block:
            _Chain(Builder(function.block), None).block(function.block)
            changed = True
    return changed


def _leaves_the_chain(op: Op) -> bool:
    """Whether the device's work goes on, after or in this op, where a token cannot follow."""
    return isinstance(op, func.Return | func.Call) or bool(op.find(gpu.Queued))


class _Chain:
    """The walk through one block."""

    def __init__(self, b: Builder, last: Value | None) -> None:
        self.b, self.last = b, last
        self.copying: dict[Value, bool] = {}
        """The host's buffers that a copy may still be using, and whether it writes there."""

    def block(self, block: Block) -> Value | None:
        """Returns the token of the last work, if the host has not waited for it."""
        for op in block:
            self.b.move_before(op)
            if isinstance(op, gpu.Wait):
                self._wait()
            elif isinstance(op, gpu.Queued):
                self._enqueue(op)
            elif isinstance(op, _THREADED) and op.find(gpu.Queued):
                self._wait_for_copies(op)
                self._thread(op)
            elif _leaves_the_chain(op) or (op.terminator and self.copying):
                self._wait()
            else:
                self._wait_for_copies(op)
        return self.last

    def token(self) -> Value:
        if self.last is None:
            self.last = self.b(gpu.Wait, (), to=gpu.token)
        return self.last

    def _wait(self) -> None:
        if self.last is not None:
            self.b.add(gpu.Wait.build([self.last], types=()))
        self.last, self.copying = None, {}

    def _wait_for_copies(self, op: Op) -> None:
        held = self.copying
        if held and any(root in held and (writes or held[root]) for root, writes in accesses(op)):
            self._wait()

    def _enqueue(self, op: gpu.Queued) -> None:
        new = self._extended(op, [self.token(), *op.args])
        if isinstance(op, gpu.Alloc | gpu.Dispatch):
            new.update(segments=(1, *op.group_sizes()[1:]))
        for root, writes in accesses(new) if isinstance(new, gpu.Memcpy) else ():
            if not root.made_by(gpu.Alloc):
                self.copying[root] = writes or self.copying.get(root, False)

    def _extended(self, op: Op, args: list[Value]) -> Op:
        """The op on other operands, with a token as one more result."""
        new = self.b.add(op.copy_with(args, [*(result.type for result in op.results), gpu.token]))
        new.set_regions(op.take_regions())
        op.replace(new.results[:-1])
        self.last = new.results[-1]
        return new

    def _thread(self, op: Op) -> None:
        entering, is_loop = self.token(), isinstance(op, scf.For | scf.While)
        for region in op.regions:
            if region.is_empty:
                region.append(Block()).append(scf.Yield.build())
            block = region.entry
            inner = _Chain(self.b, block.add_arg(gpu.token) if is_loop else entering)
            inner.block(block)
            block.last.set_args([*block.last.args, inner.token()])
        self.b.move_before(op)
        self._extended(op, [*op.args, *[entering] * is_loop])
