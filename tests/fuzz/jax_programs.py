"""Random JAX programs: one or two motifs, under some of JAX's transformations."""

from functools import partial

import jax
import numpy as np
from random_programs import SPECIALS

import hloopt.jax
from fuzz.motifs import algebra, attention, images, orderings, products, strides, tiny, updates
from fuzz.motifs.draws import Draws, is_float
from fuzz.motifs.transformations import TRANSFORMATIONS, batch, chained, derivative
from hloopt.dialects import func
from hloopt.formats.text import read, write


def _update_gradient(d):
    return derivative(d, updates.updates(d, for_gradient=True)).applied()


MOTIFS = {
    "updates": [updates.updates, updates.updates, updates.updates, _update_gradient],
    "tiny": [tiny.tiny, tiny.short_rows],
    "strides": [strides.columns, strides.columns, strides.butterflies],
    "products": [
        products.dense,
        products.dense,
        products.integers,
        products.several_rows,
        products.quantised,
    ],
    "layers": [products.stacked, products.recurrent, products.joined],
    "images": [*[images.network] * 5, images.integer_layer],
    "winograd": [images.winograd_layer],
    "attention": [attention.attention],
    "sorts": [orderings.sorts],
    "scatters": [orderings.scatters],
    "running": [orderings.running],
    "algebra": [algebra.fourier, algebra.solves],
}
_CHEAP = ("products", "sorts", "scatters", "running", "algebra", "layers")
_FINITE_ONLY = (algebra.fourier, algebra.solves, images.winograd_layer)
"""The method decides how far a NaN or an infinity spreads in these."""


def random_motif(d, name):
    def one(name):
        motif = (make := d.choice(MOTIFS[name]))(d)
        if make in _FINITE_ONLY or d.chance(0.65):
            return motif
        return motif._replace(arguments=[*map(partial(_with_specials, d), motif.arguments)])

    motif = one(name)
    if name != "winograd" and d.chance(0.15):
        motif = chained(d, *d.sample([motif, one(d.choice(_CHEAP))], 2))
    return motif


def _with_specials(d, x):
    """Few enough that most results are still numbers, but perhaps many zeros of either sign."""
    if not (is_float(x) and x.size and d.chance(0.6)):
        return x
    x = x.copy()
    if d.chance(0.5):
        x[(x == 0) & d.flags(x.shape)] = -0.0
    for _ in range(d.one_of(0, 1, 1, 3)):
        x.flat[d.one_of(0, x.size - 1, d.randrange(x.size))] = d.choice(SPECIALS)
    return x


def jax_program(name, seed, scale=1):
    """Its text, its arguments and its tolerance."""
    d = Draws(f"{name}{seed}")
    count = d.one_of(0, 0, 0, 1, 1, 2) * (name != "winograd")
    d.scale = scale * 0.6**count
    with jax.enable_x64(d.chance(0.12)):
        motif = random_motif(d, name)
        for transform in d.choices(TRANSFORMATIONS, k=count):
            motif = found.applied() if (found := transform(d, motif)) else motif
        module = read(hloopt.jax.export(motif.function, *motif.arguments))
    share = d.one_of(0, 0, 0, 0.3)
    for call in module.find(func.Call):
        if d.chance(share):
            call.update(no_inline=True)
    return write(module), [*map(np.asarray, motif.arguments)], motif.tolerance


def polymorphic_program(seed):
    """A motif for a batch of any size: its text, that for one size, the arguments and the
    tolerance."""
    d = Draws(f"polymorphic{seed}")
    d.scale = 0.3
    while not (found := batch(d, motif := random_motif(d, d.choice([*_CHEAP, "tiny", "images"])))):
        pass
    function, arguments, tolerance, *_ = found.applied()
    (size,) = jax.export.symbolic_shape("batch")
    shapes = [
        jax.ShapeDtypeStruct((size, *one.shape) if x.ndim > one.ndim else x.shape, x.dtype)
        for x, one in zip(arguments, motif.arguments)
    ]
    static = hloopt.jax.export(function, *arguments)
    try:
        text = jax.export.export(jax.jit(function, keep_unused=True))(*shapes).mlir_module()
    except (jax.errors.InconclusiveDimensionOperation, NotImplementedError):
        text = static
    return text, static, [*map(np.asarray, arguments)], tolerance
