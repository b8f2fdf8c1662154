"""Short notation for the examples of the rules on tensors and memrefs."""

from hloopt.rules._examples import program

MATRIX = "tensor<4x6xf32>"
ROW = "memref<6xf32>"
ONE = "%c = arith.constant 1 : index"


def from_matrix(result: str, *lines: str) -> str:
    """A program of a tensor `%x` and a scalar `%s`."""
    return program(f"(%x: {MATRIX}, %s: f32) -> {result}", *lines)


def on_row(result: str, *lines: str) -> str:
    """A program of a buffer `%m`, with an index `%c` of zero."""
    return program(f"(%m: {ROW}) -> {result}", "%c = arith.constant 0 : index", *lines)


def first_of(view: str, type_: str = ROW) -> str:
    return f"%r = memref.load {view}[%c] : {type_}"


def empty(name: str, type_: str) -> str:
    return f"{name} = tensor.empty() : {type_}"


def fill(name: str, dest: str = "%x", type_: str = MATRIX) -> str:
    return f"{name} = linalg.fill ins(%s : f32) outs({dest} : {type_}) -> {type_}"
