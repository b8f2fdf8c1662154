"""Short notation for the examples of the scf rules."""

from hloopt.rules._examples import program

BOUNDS = [f"%c{n} = arith.constant {n} : index" for n in (0, 1, 4)]


def branches(head: str, first: str, second: str, *before: str, count: int = 1) -> str:
    typed = ", ".join(["f32"] * count)
    *work, values = first.split("; ")
    return program(
        "(%p: i1, %x: f32, %y: f32) -> f32",
        *before,
        f"{head} -> ({typed}) {{",
        *[f"  {line}" for line in (*work, f"scf.yield {values} : {typed}")],
        "} else {",
        f"  scf.yield {second} : {typed}",
        "}",
    )


def loop(head: str, *body: str) -> str:
    return program("(%x: f32) -> f32", *BOUNDS, f"{head} {{", *[f"  {x}" for x in body], "}")


def counting(*lines: str) -> str:
    return program(
        "(%x: f32) -> f32",
        *BOUNDS,
        "%n, %r = scf.while (%i = %c0, %a = %x) : (index, f32) -> (index, f32) {",
        "  %p = arith.cmpi slt, %i, %c4 : index",
        "  scf.condition(%p) %i, %a : index, f32",
        "} do {",
        "^bb0(%j: index, %b: f32):",
        "  %k = arith.addi %j, %c1 : index",
        *[f"  {line}" for line in lines],
        "}",
    )
