"""A `select` between two versions of an array, which would read and write all of it.

With one condition for all elements it becomes an `if`, which updates the array or leaves it.
Otherwise the update is made, and then undone where it is not wanted.
"""

from collections import Counter

from hloopt.analysis import remarks
from hloopt.analysis.cost import elements
from hloopt.analysis.effects import Effects
from hloopt.core.nodes import ANY_EFFECT, Block, Op, Region, Value
from hloopt.dialects import stablehlo as hlo
from hloopt.emit.hlo_builder import HloInserter
from hloopt.schedule.updates.windows import Update, is_large

_MOST_UPDATES = 16
"""Undoing doubles a chain of updates, so nested selects need a bound."""
_UPDATING = (hlo.DynamicUpdateSlice, hlo.Scatter, hlo.While, hlo.Branching)


def condition_of(select: hlo.Select) -> Value | None:
    """The one element that decides for all, if there is one."""
    condition = select.args[0]
    while elements(condition) > 1 and isinstance(condition.op, (hlo.BroadcastInDim, hlo.Reshape)):
        condition = condition.op.args[0]
    return condition if elements(condition) == 1 else None


def is_large_select(op: Op) -> bool:
    if not isinstance(op, hlo.Select) or op.attributes or not is_large(op.result):
        return False
    return op.args[1].type is op.args[2].type is op.result.type


def narrow_selects(block: Block, effects: Effects) -> bool:
    changed = False
    groups: dict[Value, list[Op]] = {}
    """By condition, the selects that one `if` can still replace, because none is used yet."""
    waiting: dict[Value, Value] = {}

    def finish(condition: Value) -> None:
        for select in (group := groups.pop(condition)):
            del waiting[select.result]
        _make_branch(condition, group, effects)

    for op in block:
        for value in _operands(op) if waiting else ():
            if value in waiting:
                finish(waiting[value])
        if not isinstance(op, hlo.Select) or not is_large_select(op):
            continue
        condition, chains = condition_of(op), _chains(op)
        if chains is not None and (condition is None or not all(map(_is_unshared, chains))):
            _undo(op, *chains)
            changed = True
        elif condition is not None and any(_is_worth_a_branch(op, arm) for arm in op.args[1:]):
            groups.setdefault(condition, []).append(op)
            waiting[op.result], changed = condition, True
    for condition in list(groups):
        finish(condition)
    return changed


def _operands(op: Op) -> list[Value]:
    return [value for each in (op, *op.descendants()) for value in each.args]


def _chains(select: Op) -> tuple[list[Update], list[Update]] | None:
    """The updates that lead from one array to each of the two choices, last first."""
    chains: list[list[Update]] = []
    versions: list[list[Value]] = []
    for value in select.args[1:]:
        chains.append([])
        versions.append([value])
        while len(chains[-1]) < _MOST_UPDATES and (update := Update.of(versions[-1][-1])):
            if update.op.parent is not select.parent:
                break
            chains[-1].append(update)
            versions[-1].append(update.old)
    common = next((value for value in versions[0] if value in versions[1]), None)
    if common is None:
        return None
    return chains[0][: versions[0].index(common)], chains[1][: versions[1].index(common)]


def _is_unshared(chain: list[Update]) -> bool:
    return all(update.op.result.only_user for update in chain)


def _is_worth_a_branch(select: Op, choice: Value) -> bool:
    """Whether the choice is already in the memory that the result should have."""
    if choice.op is not None:
        return isinstance(choice.op, _UPDATING)
    is_kept = any(user.terminator or isinstance(user, _UPDATING) for user in select.result.users)
    return is_kept and isinstance(choice.home.enclosing, hlo.While)


def _undo(select: Op, if_true: list[Update], if_false: list[Update]) -> None:
    b, (condition, first, second) = HloInserter(select), select.args

    def choose(chain: list[Update], old: Value, new: Value, order: int) -> Value:
        for update in chain:
            test = update.read(b, condition) if condition.rank else condition
            choices = [update.read(b, new), update.read(b, old)]
            new = update.write(b, new, b.make(hlo.Select, test, *choices[::order]))
        return new

    old = result = if_true[-1].old if if_true else first
    if if_true:
        result = old = choose(if_true, old, first, 1)
        for update in reversed(if_false):  # Where the condition is false, nothing has changed yet.
            result = update.again(b, result)
    else:
        result = second
    remarks.remark(select, "select of an update", "only the updated elements are chosen")
    select.replace([choose(if_false, old, result, -1)])


def _make_branch(condition: Value, selects: list[Op], effects: Effects) -> None:
    b, block = HloInserter(selects[-1]), selects[-1].parent
    regions = [b.region((), lambda at=at: [op.args[at] for op in selects]) for at in (1, 2)]
    branch = b.add(hlo.If.build(b.reshape(condition, ()), regions=regions))
    for select, result in zip(selects, branch.results):
        remarks.remark(select, "select of an update", "it becomes a branch")
        select.replace([result])
    for region in regions:
        _sink_into(region, block, effects)


def _sink_into(region: Region, outer: Block | None, effects: Effects) -> None:
    """Move the ops that only this region needs into it."""
    outside: Counter[Op] = Counter()
    """How many uses of an op's results are not in the region."""
    pending = [region.entry.last]
    while pending:
        for value in _operands(pending.pop()):
            if (op := value.op) is None or op.parent is not outer or op.is_constant:
                continue
            if op not in outside:
                outside[op] = sum(len(result.users) for result in op.results)
            outside[op] -= 1
            if not outside[op] and isinstance(op, hlo.HloOp) and not has_effects(op, effects):
                pending.append(region.entry.insert(op, region.entry.first))


def has_effects(op: Op, effects: Effects) -> bool:
    """Whether it matters when, and whether, an op runs, apart from its results."""
    return bool(effects.of(op) & ANY_EFFECT)
