"""Each function fills a program with a family of the ops that `--expand` rewrites."""

from itertools import product

import numpy as np

from semantics.core_ops import CONVOLUTION
from semantics.programs import (
    SPECIAL,
    combiner,
    comparator,
    constant,
    direction,
    ints,
    pairs,
    region,
    tensor,
)


def shorthands(p):
    x, vectors = p.random("f32", 4, 3, 5), [abs(p.random("f32", 3)) for _ in range(4)]
    norm = {"attributes": "epsilon = 0.01 : f32, feature_index = 1", "atol": 30}
    p.add("batch_norm_inference", x, *vectors, **norm)
    p.add("batch_norm_training", x, *vectors[:2], count=3, **norm)
    p.add("batch_norm_grad", x, *vectors[:3], p.random("f32", 4, 3, 5), count=3, **norm)
    p.add("broadcast", x, attributes=f"broadcast_sizes = {ints(2, 1)}")
    p.add("get_dimension_size", x, attributes="dimension = 2")
    p.add("replica_id", gives=tensor("ui32"))
    for left, right in product([(3,), (2, 3)], [(3,), (3, 4)]):
        gives = tensor("i32", *left[:-1], *right[1:])
        p.add("dot", p.random("i32", *left), p.random("i32", *right), gives=gives)
    for config, shapes, result in [
        ("abc,cda->dab", [(2, 3, 4), (4, 5, 2)], (5, 2, 3)),
        ("aab,bc->c", [(2, 2, 3), (3, 4)], (4,)),
        ("...ab,...bc->...ac", [(2, 3, 4), (2, 4, 5)], (2, 3, 5)),
    ]:
        operands = [p.random("i32", *shape) for shape in shapes]
        p.add(
            "einsum",
            *operands,
            attributes=f'einsum_config = "{config}"',
            gives=tensor("i32", *result),
        )
    indices = p.rng.integers(0, 3, (4, 2, 2), np.int32)
    for axis, batch in ((0, 0), (1, 0), (1, 1), (2, 1)):
        gives = tensor("f32", *x.shape[:axis], *indices.shape[batch:], *x.shape[axis + 1 :])
        options = f"dim = {axis}, batch_dims = {batch}"
        p.add("torch_index_select", x, indices, attributes=options, gives=gives)
    scaled = ["%k = stablehlo.constant dense<3.0> : T", "%t = stablehlo.multiply %s0, %k : T"]
    summed = [
        "%b = stablehlo.broadcast %s0, sizes = [2] : (tensor<f32>) -> tensor<2xf32>",
        "%t = stablehlo.dot %b, %b : (tensor<2xf32>, tensor<2xf32>) -> tensor<f32>",
    ]
    for lines in (scaled, summed):
        body = region(
            ["f32"] * 2, *lines, "%u = stablehlo.add %t, %s1 : T", "stablehlo.return %u : T"
        )
        p.add("map", x, -x, attributes=f"dimensions = {ints(0, 1, 2)}", regions=[body], atol=10)


def constant_shapes(p):
    x = p.random("f32", 4, 6)
    p.add("dynamic_reshape", x, constant(3, 8), gives=tensor("f32", 3, 8))
    p.add("dynamic_iota", constant(2, 3), attributes="iota_dimension = 1", gives=tensor("i8", 2, 3))
    axes, gives = f"broadcast_dimensions = {ints(0, 2)}", tensor("f32", 4, 2, 6)
    p.add("dynamic_broadcast_in_dim", x, constant(4, 2, 6), attributes=axes, gives=gives)
    amounts = constant(1, -1), constant(0, 2), constant(1, 0)
    p.add("dynamic_pad", x, np.float32(7), *amounts, gives=tensor("f32", 8, 7))
    bounds = constant(1, 0), constant(4, 6), constant(1, 4)
    p.add("real_dynamic_slice", x, *bounds, gives=tensor("f32", 3, 2))
    numbers = """dimension_numbers = #stablehlo.gather<offset_dims = [1],
        collapsed_slice_dims = [0], start_index_map = [0], index_vector_dim = 1>"""
    operands = x, np.int32([3, 0, 8]), constant(1, 5)
    p.add("dynamic_gather", *operands, attributes=numbers, gives=tensor("f32", 3, 5))


def linear_algebra(p):
    for element in ("f32", "c128"):
        a = p.random(element, 2, 5, 5, scale=0.3) + p.array(element, 2 * np.eye(5))
        squares = np.concatenate([a @ a.conj().mT, -a[:1] @ a[:1].conj().mT])
        p.add(
            "cholesky",
            np.tril(squares[: 3 if element == "f32" else 2]),
            attributes="lower = true",
            atol=1,
        )
        p.add("cholesky", np.triu(squares[:2]), attributes="lower = false", atol=1)
        for at, (left, lower, how) in enumerate(
            product(("true", "false"), ("true", "false"), ("NO_TRANSPOSE", "TRANSPOSE", "ADJOINT"))
        ):
            options = f"""left_side = {left}, unit_diagonal = {str(at % 5 == 0).lower()},
                lower = {lower}, transpose_a = #stablehlo<transpose {how}>"""
            b = p.random(element, 2, 5, 3)
            p.add("triangular_solve", a, b if left == "true" else b.mT, attributes=options, atol=10)


def fourier(p):
    for lengths in [(1,), (2,), (37 * 41,), (257,), (3, 4), (2, 96, 5)]:
        real, whole = ("f32", "c64") if len(lengths) == 2 else ("f64", "c128")
        half = (*lengths[:-1], lengths[-1] // 2 + 1)
        for kind, x in {
            "FFT": p.random(whole, 2, *lengths),
            "IFFT": p.random(whole, *lengths),
            "RFFT": p.random(real, 2, *lengths),
            "IRFFT": p.random(whole, 2, *half),
        }.items():
            options = f"fft_type = #stablehlo<fft_type {kind}>, fft_length = {ints(*lengths)}"
            p.add("fft", x, attributes=options, atol=10)


def random_bits(p):
    key = 0x123456789ABCDEF0
    for algorithm, state, element, shape in [
        ("THREE_FRY", [key, 2**32 - 2], "ui32", (3, 4, 2)),
        ("THREE_FRY", [key, 5], "ui8", (3, 5)),
        ("THREE_FRY", [key, 5], "ui32", ()),
        ("THREE_FRY", [key, 5], "ui64", (3,)),
        ("PHILOX", [key, 2**64 - 2, 7], "ui32", (3, 5)),
        ("PHILOX", [key, 9], "ui64", (5,)),
        ("DEFAULT", [key, 9], "ui16", (2, 3)),
    ]:
        options = f"rng_algorithm = #stablehlo<rng_algorithm {algorithm}>"
        gives = [tensor("ui64", len(state)), tensor(element, *shape)]
        p.add("rng_bit_generator", np.array(state, np.uint64), attributes=options, gives=gives)


def complex_functions(p):
    unary = """abs negate sign real imag exponential exponential_minus_one log log_plus_one logistic
        sqrt rsqrt sine cosine tan tanh chlo.conj chlo.square chlo.sinh chlo.cosh chlo.asin
        chlo.acos chlo.atan chlo.asinh chlo.acosh chlo.atanh"""
    for element, rtol in (("c64", 2e-5), ("c128", 1e-12)):
        z = np.concatenate([p.random(element, 60), p.random(element, 20, scale=0.1)])
        for name in unary.split():
            p.add(name, z, rtol=rtol)
        for name in ("add", "subtract", "multiply", "divide", "power", "atan2"):
            p.add(name, z[:60], p.random(element, 60, scale=1), rtol=rtol)


def complex_structure(p):
    z, w, zero = p.random("c64", 3, 4), p.random("c64", 3, 4), np.complex64(0)
    p.add("complex", z.real, z.imag)
    p.add("compare", z, np.where(z.real > 0, z, z.conj()), attributes=direction("EQ"))
    p.add("select", z.real > 0, z, w)
    p.add("concatenate", z, w, attributes="dimension = 1")
    p.add("dynamic_update_slice", z, w[:2, :2], np.int32(1), np.int32(1))
    p.add("iota", attributes="iota_dimension = 0", gives=tensor("c64", 3))
    for x, element in ((z, "c128"), (z, "f64"), (z.real, "c128"), (p.random("i8", 3, 4), "c64")):
        p.add("convert", x, gives=tensor(element, 3, 4))
    p.add("dot", z, w.T, gives=tensor("c64", 3, 3), atol=30)
    options = f"{CONVOLUTION}, feature_group_count = 1, batch_group_count = 1"
    operands = p.random("c64", 2, 4, 1, 5), p.random("c64", 3, 2, 2, 2)
    p.add("convolution", *operands, attributes=options, atol=30)
    scatter = """scatter_dimension_numbers = #stablehlo.scatter<update_window_dims = [1],
        inserted_window_dims = [0], scatter_dims_to_operand_dims = [0], index_vector_dim = 1>"""
    for name, start in (("add", zero), ("multiply", zero + 1)):
        options = {"regions": [combiner(name, "c64")], "atol": 10}
        p.add("reduce", z, start, attributes=f"dimensions = {ints(1)}", **options)
        p.add("reduce_window", z, start, attributes=f"window_dimensions = {ints(2, 2)}", **options)
        p.add("scatter", z, np.int32([2, 0, 2]), w, attributes=scatter, **options)
    by_imaginary = region(
        ["c64", "c64", "i32", "i32"],
        *[f"%y{at} = stablehlo.imag %s{at} : (tensor<complex<f32>>) -> tensor<f32>" for at in "01"],
        "%t = stablehlo.compare LT, %y0, %y1 : (tensor<f32>, tensor<f32>) -> tensor<i1>",
        "stablehlo.return %t : tensor<i1>",
    )
    p.add(
        "sort",
        z,
        p.random("i32", 3, 4),
        attributes="dimension = 1",
        regions=[by_imaginary],
        count=2,
    )


def special_functions(p):
    for element in ("f16", "f32", "f64"):
        wide = np.concatenate([p.array(element, SPECIAL), p.random(element, 60, scale=2)])
        unit = p.array(element, [*SPECIAL, *p.rng.uniform(-1, 1, 60)])
        for name in [
            "acosh",
            "asinh",
            "atan",
            "sinh",
            "cosh",
            "erf",
            "erfc",
            "bessel_i1e",
            "is_inf",
            "is_neg_inf",
        ]:
            p.add(f"chlo.{name}", wide)
        for name in ("asin", "acos", "atanh", "erf_inv"):
            p.add(f"chlo.{name}", unit)
        p.add("chlo.lgamma", wide, atol=10)
        p.add("chlo.digamma", wide[wide != 0], atol=10)  # At zero, versions of XLA disagree.
        p.add("chlo.next_after", *pairs(p, element, SPECIAL[2:]), rtol=0)
    orders, points = np.meshgrid([0.0, 1, 2, 2.5, 3, 7], [-2.25, -1, 0, 0.1, 1, 3.5, 40])
    p.add("chlo.zeta", orders + 1, points, rtol=1e-11)
    p.add("chlo.polygamma", orders, points + ((orders == 0) & (points == 0)), rtol=1e-11)


def chlo_structure(p):
    x, y = p.random("f32", 3, 1, 4), p.random("f32", 2, 1)
    for name in ("add", "maximum", "next_after", "complex"):
        p.add(f"chlo.broadcast_{name}", x, y)
    p.add("chlo.broadcast_compare", x, y, attributes=direction("GT", "chlo"))
    p.add("chlo.broadcast_select", y > 0, x, y)
    p.add("chlo.constant_like", x, attributes="value = 2.5 : f32")
    rows = [p.array(element, SPECIAL) for element in ("bf16", "f32", "f64")]
    for values in (*rows, p.random("i8", 3, 9) // 8, p.random("ui32", 9), p.random("f16", 2, 999)):
        p.add("chlo.top_k", values, attributes="k = 7", count=2)


def high_products(p):
    for element in ("i8", "ui32", "i64", "ui64"):
        p.add("chlo.mulhi", *pairs(p, element, [0, 3, -1, -100, 0x7654321076543210]))


def ragged_dots(p):
    lhs, sizes = p.random("i32", 2, 6, 4), np.int32([[1, 0, 2], [2, 1, 1]])
    for ragged, rhs, summed, group, result in [
        (1, p.random("i32", 2, 3, 4, 5), 2, ", rhs_group_dimensions = [1]", (2, 6, 5)),
        (2, p.random("i32", 2, 4, 5), 1, "", (3, 2, 6, 5)),
    ]:
        numbers = f"""ragged_dot_dimension_numbers = #chlo.ragged_dot<lhs_batching_dimensions = [0],
            rhs_batching_dimensions = [0], lhs_contracting_dimensions = [2],
            rhs_contracting_dimensions = [{summed}], lhs_ragged_dimensions = [{ragged}]{group}>"""
        p.add("chlo.ragged_dot", lhs, rhs, sizes, attributes=numbers, gives=tensor("i32", *result))


def beyond_xla(p):
    """Valid programs that XLA:CPU refuses."""
    x, z, w = p.random("f32", 3, 1, 4), p.random("c64", 3, 4), p.random("c64", 3, 4)
    p.add("chlo.broadcast_subtract", x, x[:, 0, 0], attributes=f"broadcast_dimensions = {ints(0)}")
    operands = p.random("f32", 2, 4, 1, 5), p.random("f32", 3, 2, 2, 2), constant([1, 0], [2, 1])
    options = f"{CONVOLUTION}, feature_group_count = 1, batch_group_count = 1"
    p.add("dynamic_conv", *operands, attributes=options, gives=tensor("f32", 5, 1, 3, 6), atol=30)
    p.add("unary_einsum", x, attributes='einsum_config = "abc->ca"', gives=tensor("f32", 4, 3))
    for name in ("cbrt", "chlo._asin_acos_kernel"):
        p.add(name, z)
    for name in ("real", "imag"):
        p.add(name, x)
    options = "rng_algorithm = #stablehlo<rng_algorithm THREE_FRY>"
    gives = [tensor("ui32", 4), tensor("i16", 3)]
    p.add("rng_bit_generator", p.random("ui32", 4), attributes=options, gives=gives)
    p.add("maximum", z, w)
    p.add("clamp", np.complex64(-1), z, np.complex64(2j))
    p.add(
        "chlo.constant_like",
        z,
        attributes="value = #complex.number<:f32 1.0, -2.0>",
        gives=tensor("c64", 3, 4),
    )
    p.add("bitcast_convert", p.random("c128", 3), gives=tensor("c64", 3, 2))
    p.add("bitcast_convert", p.random("c64", 3, 2), gives=tensor("c128", 3))


def empty_tensors(p):
    solve = """left_side = true, lower = true, unit_diagonal = false,
        transpose_a = #stablehlo<transpose NO_TRANSPOSE>"""
    for batch, size in ((0, 3), (2, 0)):
        a, b = p.random("f32", batch, size, size), p.random("c64", batch, size)
        p.add("cholesky", a, attributes="lower = true")
        p.add("triangular_solve", a, a, attributes=solve)
        p.add("chlo.top_k", a, attributes=f"k = {size}", count=2)
        p.add("dot", b.T, b, gives=tensor("c64", size, size))
        p.add("exponential", b)
        options = f"dimensions = {ints(0)}"
        p.add(
            "reduce", b, np.complex64(1), attributes=options, regions=[combiner("multiply", "c64")]
        )
        p.add("sort", a, attributes="dimension = 1", regions=[comparator("LT", "f32")])
        for algorithm in ("THREE_FRY", "PHILOX"):
            options = f"rng_algorithm = #stablehlo<rng_algorithm {algorithm}>"
            gives = [tensor("ui64", 2), tensor("ui32", batch, size)]
            p.add("rng_bit_generator", p.random("ui64", 2), attributes=options, gives=gives)


def narrow_floats(p):
    for element in ("f8E4M3FN", "f8E5M2", "f8E4M3FNUZ"):
        x, y = pairs(p, element, [0.5, -1, 3, 0.1, 200, np.nan])
        for name in ("add", "divide", "maximum", "chlo.next_after"):
            p.add(name, x, y, rtol=0)
        for name in ("negate", "sqrt", "chlo.atan", "chlo.is_inf"):
            p.add(name, x, rtol=0)
        p.add("chlo.top_k", x[:30], attributes="k = 9", count=2)
