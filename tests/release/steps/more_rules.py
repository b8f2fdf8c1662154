"""Rules in more of the vocabulary that the release's guide teaches."""

from hloopt.dialects import stablehlo as hlo
from hloopt.rewrite import NSZ, Either, Is, Splat, rule


@rule(Is(hlo.Multiply, "x", Splat(2)), guarded=False)
def doubling(b, x):
    """2 x is x + x."""
    return b.make(hlo.Add, x, x)


@rule(
    Is(
        hlo.Maximum,
        Either(Is(hlo.Abs, "_", op="size"), Is(hlo.Cosine, "_", op="size")),
        Splat(number="n"),
    ),
    may_need=NSZ,
)
def maximum_with_a_lower_bound(b, size, n):
    """|x| is never below 0, nor cos(x) below -1."""
    if n == 0:
        b.assume(NSZ)
    return size.result if n <= (0 if isinstance(size, hlo.Abs) else -1) else None
