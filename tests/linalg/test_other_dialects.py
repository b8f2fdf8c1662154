"""The index, complex and tm_tensor dialects and the rarer vector ops, compared with NumPy."""

import operator
import re
import shlex

import numpy as np
import pytest

import hloopt

RANDOM = np.random.default_rng(0)
NAMES = {"float16": "f16", "float32": "f32", "float64": "f64", "int32": "i32", "int64": "i64"}
NAMES |= {"complex64": "complex<f32>", "complex128": "complex<f64>", "bool": "i1"}


def type_of(x, kind="tensor", dynamic=False):
    sizes = "".join("?x" if dynamic else f"{n}x" for n in x.shape)
    return f"{kind}<{sizes}{NAMES[x.dtype.name]}>"


def main(arguments, results, body):
    """It takes %x0, %x1 and so on, and returns %r#0, %r#1 and so on, or %r0, %r1."""
    inputs = ", ".join(f"%x{i}: {type_}" for i, type_ in enumerate(arguments))
    names = ", ".join(f"%r{'#' * ('%r:' in body)}{i}" for i in range(len(results)))
    outputs = ", ".join(results)
    return f"func.func @main({inputs}) -> ({outputs}) {{\n{body}\nreturn {names} : {outputs}\n}}"


def mapped(inputs, outputs, lines):
    """Line `i` makes element %y of result `i`, from the elements %a and %b."""
    given, wanted = [f"tensor<37x{e}>" for e in inputs], [f"tensor<37x{e}>" for e in outputs]
    body = [
        f"""%e{i} = tensor.empty() : {type_}
        %r{i} = linalg.map ins(%x0, %x1 : {", ".join(given)}) outs(%e{i} : {type_})
          (%a: {inputs[0]}, %b: {inputs[1]}, %old: {element}) {{
            {line}
            linalg.yield %y : {element}
          }}"""
        for i, (type_, element, line) in enumerate(zip(wanted, outputs, lines))
    ]
    return main(given, wanted, "\n".join(body))


def normal(shape, dtype):
    real, imag = RANDOM.normal(size=(2, *shape))
    return (real + 1j * imag if np.dtype(dtype).kind == "c" else real).astype(dtype)


def unsigned(function):
    return lambda a, b: function(a.view(np.uint64), b.view(np.uint64)).astype(np.int64)


INDEX = {
    **{"add": np.add, "sub": np.subtract, "mul": np.multiply, "floordivs": operator.floordiv},
    **{"and": operator.and_, "or": operator.or_, "xor": operator.xor},
    **{"maxs": np.maximum, "mins": np.minimum, "rems": np.fmod},
    **{"shl": operator.lshift, "shrs": operator.rshift, "shru": unsigned(operator.rshift)},
    **{"maxu": unsigned(np.maximum), "minu": unsigned(np.minimum), "remu": unsigned(np.mod)},
    "divu": unsigned(operator.floordiv),
    "divs": lambda a, b: np.trunc(a / b),
    "ceildivs": lambda a, b: -(-a // b),
    "ceildivu": unsigned(lambda a, b: a // b + (a % b > 0)),
}


def test_index_arithmetic():
    a, b = RANDOM.integers(-99, 99, 37), RANDOM.integers(1, 9, 37)
    lines = [f"%y = index.{name} %a, %b" for name in INDEX]
    lines += ["%c = index.cmp ult(%a, %b) \n %y = index.castu %c : i1 to index"]
    lines += ["%c = index.casts %a : index to ui8 \n %y = index.castu %c : ui8 to index"]
    lines += ["%y = index.sizeof"]
    expected = [f(a, b) for f in INDEX.values()] + [unsigned(np.less)(a, b), a % 256, a * 0 + 64]
    text = mapped(["index"] * 2, ["index"] * len(lines), lines)
    for line, got, wanted in zip(lines, hloopt.compile(text)(a, b), expected, strict=True):
        np.testing.assert_array_equal(got, wanted, err_msg=line)


COMPLEX = {
    **{
        f"{name} %a": getattr(np, name) for name in ["conj", "exp", "expm1", "log", "log1p", "sqrt"]
    },
    **{f"{name} %a": getattr(np, name) for name in ["sin", "cos", "tan", "tanh", "abs", "angle"]},
    **{"re %a": np.real, "im %a": np.imag, "neg %a": np.negative},
    **{"sign %a": lambda z: z / abs(z), "rsqrt %a": lambda z: 1 / np.sqrt(z)},
    **{"add %a, %b": np.add, "sub %a, %b": np.subtract, "mul %a, %b": np.multiply},
    **{"div %a, %b": np.divide, "pow %a, %b": np.power},
    **{"eq %a, %b": np.equal, "neq %a, %b": np.not_equal},
    "atan2 %a, %b": lambda y, x: -1j * np.log((x + 1j * y) / np.sqrt(x * x + y * y)),
}


@pytest.mark.parametrize(
    "dtype, chosen", [(np.complex64, "."), (np.complex128, "div|conj|abs|eq|exp ")]
)
def test_complex_arithmetic(dtype, chosen):
    a, b = normal([37], dtype), normal([37], dtype)
    b[3], element = a[3], NAMES[a.dtype.name]
    cases = {op: f for op, f in COMPLEX.items() if re.match(chosen, op)}
    expected = [f(*(a, b)[: op.count("%")]) for op, f in cases.items()]
    lines = [f"%y = complex.{op} : {element}" for op in cases]
    for n in (-3, 0, 5):
        lines += [f"%n = arith.constant {n} : i32 \n %y = complex.powi %a, %n : {element}, i32"]
        expected += [a**n]
    text = mapped([element] * 2, [NAMES[x.dtype.name] for x in expected], lines)
    for line, got, wanted in zip(lines, hloopt.compile(text)(a, b), expected, strict=True):
        tolerance = 20 * np.finfo(dtype).eps
        np.testing.assert_allclose(got, wanted, tolerance, tolerance, err_msg=line, strict=True)


@pytest.mark.parametrize("dtype", [np.complex64, np.complex128])
def test_a_complex_product_with_a_constant(dtype, mlir_opt):
    x, w = normal([37, 3], dtype), np.array([[1 + 2j, 3], [-1j, 0.5], [2, 2 - 1j]], dtype)
    element, result = NAMES[x.dtype.name], type_of(x @ w)
    part = NAMES[x.real.dtype.name]
    literal = ", ".join(f"[{', '.join(f'({z.real}, {z.imag})' for z in row)}]" for row in w)
    body = f"""%w = arith.constant dense<[{literal}]> : {type_of(w)}
        %c = complex.constant [1.0 : {part}, -2.0 : {part}] : {element}
        %e = tensor.empty() : {result}
        %f = linalg.fill ins(%c : {element}) outs(%e : {result}) -> {result}
        %r0 = linalg.matmul ins(%x0, %w : {type_of(x)}, {type_of(w)}) outs(%f : {result})
          -> {result}"""
    text = main([type_of(x)], [result], body)
    buffers = mlir_opt(text, "--one-shot-bufferize=bufferize-function-boundaries")
    for form in (text, buffers, mlir_opt(hloopt.optimize(text, "--preprocess", "--bufferize"))):
        np.testing.assert_allclose(hloopt.compile(form)(x)[0], x @ w + (1 - 2j), rtol=1e-5)


def test_a_complex_scalar_is_passed_and_returned():
    text = main(["complex<f64>"], ["complex<f64>"], "%r0 = complex.mul %x0, %x0 : complex<f64>")
    assert hloopt.compile(text)(1 + 2j)[0] == -3 + 4j


def tm_tensor(head, inputs, outputs, body="", dynamic=False):
    """Runs one op. `body` computes %y from %a, %b and so on, and gives its type."""
    types = [type_of(x, dynamic=dynamic) for x in (*inputs, *outputs)]
    names, split = [f"%x{i}" for i in range(len(types))], len(inputs)
    ins, outs = (
        f"({', '.join(names[part])} : {', '.join(types[part])})"
        for part in (slice(split), slice(split, None))
    )
    op = f"%r:{len(outputs)} = tm_tensor.{head} {f'ins{ins}' if inputs else ''} outs{outs} {body}"
    text = main(types, types[split:], f"{op} -> {', '.join(types[split:])}")
    printed = hloopt.optimize(text)
    assert hloopt.optimize(printed) == printed
    return hloopt.compile(printed)(*inputs, *outputs)


def region(line, result="f32", more=""):
    return (
        f"{{\n^bb0(%a: f32, %b: f32{more}):\n%y = {line} : f32\ntm_tensor.yield %y : {result}\n}}"
    )


@pytest.mark.parametrize("dim, inclusive", [(0, True), (1, False)])
def test_scan(dim, inclusive):
    x, start = normal([7, 7], np.float32), normal([7], np.float32)
    head = f"scan dimension({dim}) inclusive({str(inclusive).lower()})"
    running, last = tm_tensor(head, [x], [x * 0, start], region("arith.subf %a, %b"), inclusive)
    terms = x if inclusive else np.concatenate([start[:, None], x[:, :-1]], 1)
    np.testing.assert_array_equal(running, np.subtract.accumulate(terms, dim))
    np.testing.assert_array_equal(last, running.take(-1, dim))


@pytest.mark.parametrize("dim, order, shape", [(0, "ole", (37, 3)), (1, "ogt", (2, 1009))])
def test_sort_is_stable(dim, order, shape):
    x, places = RANDOM.integers(0, 9, shape).astype(np.float32), np.indices(shape)[dim]
    body = region(f"arith.cmpf {order}, %a, %b", "i1", ", %i: i64, %j: i64")
    keys, moved = tm_tensor(f"sort dimension({dim})", [], [x, places], body, dynamic=bool(dim))
    np.testing.assert_array_equal(moved, np.argsort(-x if dim else x, dim, kind="stable"))
    np.testing.assert_array_equal(keys, np.take_along_axis(x, moved, dim))


def test_top_k_prefers_the_earlier_of_equals():
    x = RANDOM.integers(0, 9, (3, 37)).astype(np.float32)
    start = [np.full((3, 11), -np.inf, np.float32), np.full((3, 11), 2**31 - 1, np.int32)]
    best, at = tm_tensor("topk dimension(1)", [x], start, region("arith.cmpf ogt, %a, %b", "i1"))
    np.testing.assert_array_equal(at, np.argsort(-x, kind="stable")[:, :11])
    np.testing.assert_array_equal(best, np.take_along_axis(x, at, 1))


def test_scatter_combines_repeated_places():
    whole, updates = normal([5, 7], np.float32), normal([4, 7], np.float32)
    at = np.array([[3], [0], [3], [4]], np.int32)
    head = "scatter {dimension_map = array<i64: 0>} unique_indices(false)"
    (got,) = tm_tensor(head, [updates, at], [whole], region("arith.subf %b, %a"))
    np.subtract.at(whole, at[:, 0], updates)
    np.testing.assert_array_equal(got, whole)


@pytest.mark.parametrize("dtype, masked", [(np.float32, True), (np.float16, False)])
def test_attention(dtype, masked):
    q, k, v = (normal(shape, dtype) for shape in ([2, 7, 5], [2, 11, 5], [2, 11, 3]))
    mask = RANDOM.random((2, 7, 11)) < (0.7 if masked else 2)
    mask[0, 0] = not masked
    (got,) = tm_tensor("attention", [q, k, v, mask][: 3 + masked], [np.zeros((2, 7, 3), dtype)])
    weights = np.exp(q.astype(float) @ k.transpose(0, 2, 1) / 5**0.5) * mask
    expected = weights / np.maximum(weights.sum(-1, keepdims=True), 1e-300) @ v
    np.testing.assert_allclose(got, expected, atol=8 * np.finfo(dtype).eps)


@pytest.mark.parametrize("form", [[], ["--mlir-print-op-generic"]])
def test_the_command_for_tosa_gives_a_program_that_runs(form, mlir_opt):
    x, type_ = normal([2, 3], np.float32), "tensor<2x3xf32>"
    body = f"""%0 = tosa.add %x0, %x0 : ({type_}, {type_}) -> {type_}
        %r0 = tosa.reduce_max %0 {{axis = 1 : i32}} : ({type_}) -> tensor<2x1xf32>"""
    text = mlir_opt(main([type_], ["tensor<2x1xf32>"], body), *form)
    with pytest.raises(hloopt.Error) as caught:
        hloopt.compile(text)
    flags = shlex.split(caught.value.notes[-1].partition("mlir-opt")[2])
    (got,) = hloopt.compile(mlir_opt(text, *flags))(x)
    np.testing.assert_array_equal(got, 2 * x.max(1, keepdims=True))


@pytest.mark.parametrize("dim, inclusive", [(0, False), (1, True)])
def test_a_vector_scan_and_a_scatter_into_a_tensor(dim, inclusive):
    x, start = normal([5, 5], np.float32), normal([5], np.float32)
    body = f"""%0 = arith.constant 0 : index
        %z = arith.constant 0.0 : f32
        %v = vector.transfer_read %x0[%0, %0], %z : tensor<5x5xf32>, vector<5x5xf32>
        %s = vector.transfer_read %x1[%0], %z : tensor<5xf32>, vector<5xf32>
        %all, %last = vector.scan <add>, %v, %s
          {{inclusive = {str(inclusive).lower()}, reduction_dim = {dim}}}
          : vector<5x5xf32>, vector<5xf32>
        %r0 = vector.transfer_write %all, %x0[%0, %0] : vector<5x5xf32>, tensor<5x5xf32>
        %at = arith.constant dense<[4, 3, 2, 1, 0]> : vector<5xi32>
        %on = vector.constant_mask [4] : vector<5xi1>
        %r1 = vector.scatter %x1[%0] [%at], %on, %last
          : tensor<5xf32>, vector<5xi32>, vector<5xi1>, vector<5xf32> -> tensor<5xf32>"""
    types = [type_of(x), type_of(start)]
    running, scattered = hloopt.compile(main(types, types, body))(x, start)
    expected = np.cumsum(x if inclusive else np.vstack([start, x[:-1]]), dim)
    np.testing.assert_array_equal(running, expected)
    np.testing.assert_array_equal(scattered, [start[0], *expected.take(-1, dim)[3::-1]])


def test_an_affine_prefetch_keeps_its_place_and_hints():
    body = """affine.prefetch %x0[%x1 + 1], write, locality<2>, data : memref<9xf32>
        %r0 = affine.load %x0[%x1] : memref<9xf32>"""
    text = main(["memref<9xf32>", "index"], ["f32"], body)
    lowered = hloopt.optimize(text, "--lower-affine")
    assert re.search(r"(%\d+) = arith.addi.*\s+memref.prefetch %arg0\[\1\], write, \w+<2>", lowered)
    assert hloopt.compile(text)(np.arange(9, dtype=np.float32), 4)[0] == 4
