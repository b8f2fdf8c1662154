"""In bf16, 256 + 1 is 256. So a sum or product in under 32 bits gets an f32 temporary."""

from hloopt.analysis.combiners import accumulator, combiner_of, is_short_sum
from hloopt.core.nodes import Op, Value
from hloopt.dialects import arith, linalg
from hloopt.emit import Builder, Term
from hloopt.emit.structured import generalize
from hloopt.emit.temporaries import converted_into, release, temporary_like


def widen_sums(op: linalg.Structured) -> linalg.Generic | None:
    """Returns the op that accumulates in f32, or None if this one has no short sum."""
    if "reduction" not in op.iterator_types or not (short := _short_sums(op)):
        return None
    generic = op if isinstance(op, linalg.Generic) else generalize(op)
    for position, combiner in short.items():
        _widen_body(generic.block.args[len(generic.inputs) + position], combiner)
        _widen_output(generic, position)
    return generic


def _short_sums(op: linalg.Structured) -> dict[int, Op]:
    """The combiners to widen, by output. An op that reads its own output sees each rounding."""
    found = {at: combiner_of(op, at) for at in range(len(op.outputs))}
    return {
        at: combiner
        for at, combiner in found.items()
        if combiner and is_short_sum(combiner) and (op.results or op.outputs[at] not in op.inputs)
    }


def _widen_body(total: Value, combiner: Op) -> None:
    """A product that is added is not rounded first, as in a fused multiply-add."""
    b, wide = Builder.before(combiner), accumulator(total.type)
    term = combiner.args[combiner.args[0] is total]
    fused = isinstance(combiner, arith.AddF) and term.only_user
    if product := term.made_by(arith.MulF) if fused else None:
        x, y = (Term(b, factor).to(wide) for factor in product.args)
        widened = x * y
    else:
        widened = Term(b, term).to(wide)
    total.retype(wide)
    combiner.replace([b(type(combiner), total, widened.value)])
    if product:
        product.remove()


def _widen_output(op: linalg.Generic, position: int) -> None:
    b, output = Builder.before(op), op.outputs[position]
    totals = temporary_like(b, output, accumulator(output.element))
    if (fill := output.made_by(linalg.Fill)) and fill.inputs[0].type is output.element:
        start = Term(b, fill.inputs[0]).to(totals.element).value
        totals = b.add(linalg.Fill.of(start, totals)).result
    else:
        totals = converted_into(b, output, totals)
    op.set_arg(len(op.inputs) + position, totals)
    assert op.following is not None
    b.anchor = op.following
    if op.results:
        result = op.results[position]
        readers = list(result.users)
        result.retype(totals.type)
        rounded = converted_into(b, result, temporary_like(b, result, output.element))
        for reader in readers:
            reader.set_args([rounded if value is result else value for value in reader.args])
    else:
        converted_into(b, totals, output)
        release(b, totals)
