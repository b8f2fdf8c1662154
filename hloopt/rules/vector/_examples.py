"""Short notation for the examples of the vector rules."""

from hloopt.rules._examples import program

FOUR = "vector<4xf32>"
SPREAD = f"%v = vector.broadcast %x : f32 to {FOUR}"
LISTED = f"%v = vector.from_elements %x, %y, %y, %x : {FOUR}"
SUM = f"%r = vector.reduction <add>, %w : {FOUR} into f32"


def on_lanes(*lines: str) -> str:
    return program("(%x: f32, %y: f32) -> f32", *lines)


def on_buffer(*lines: str) -> str:
    """The lines have a buffer `%m`, the index `%i` and the vector `%v`, and define `%w`."""
    start = "%i = arith.constant 0 : index"
    return program("(%m: memref<4xf32>, %x: f32) -> f32", start, SPREAD, *lines, SUM)


def masked_load(*lines: str) -> str:
    """The lines define the mask `%k`."""
    load = f"vector.maskedload %m[%i], %k, %v : memref<4xf32>, vector<4xi1>, {FOUR} into {FOUR}"
    return on_buffer(*lines, f"%w = {load}")
