"""The layers of convolution networks, against XLA."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from jax import lax

import hloopt


def conv(x, w, stride=1, dilation=1, padding="SAME"):
    """Channels last, in as many groups as the filter's shape implies."""
    spatial, groups = "DHW"[5 - x.ndim :], x.shape[-1] // w.shape[-2]
    layout = f"N{spatial}C", f"{spatial}IO", f"N{spatial}C"
    strides, dilations = (stride,) * len(spatial), (dilation,) * len(spatial)
    return lax.conv_general_dilated(x, w, strides, padding, None, dilations, layout, groups)


def lowered(function, *shapes):
    return jax.jit(function).lower(*map(jax.ShapeDtypeStruct, shapes, "f" * len(shapes))).as_text()


def assert_matches_xla(function, *shapes, steps=(), spoil=None):
    """All but the first argument are bound, as weights are. `spoil` edits the arguments."""
    rng = np.random.default_rng(0)
    arrays = [rng.standard_normal(shape, np.float32) for shape in shapes]
    if spoil:
        spoil(*arrays)
    bind = "--bind=" + ",".join(map(str, range(1, len(shapes))))
    actual = hloopt.compile(lowered(function, *shapes), bind, *steps)(*arrays)
    for ours, theirs in zip(actual, jax.tree.leaves(jax.jit(function)(*arrays)), strict=True):
        scale = np.abs(theirs[np.isfinite(theirs)]).max()
        np.testing.assert_allclose(ours, theirs, rtol=0, atol=2e-5 * scale)


@pytest.mark.parametrize("dilation", [1, 2])
def test_a_short_epilogue_runs_in_the_microkernel(dilation):
    def layer(x, w, scale, by_pixel, skip):
        return jax.nn.hard_swish(conv(x, w, dilation=dilation) * scale + by_pixel) + skip

    shapes = (1, 7, 5, 11), (3, 3, 11, 21), (21,), (7, 5, 1), (1, 7, 5, 21)
    steps = "--target=avx2", "--preprocess", "--bufferize", "--convert-linalg-to-xsmm"
    assert "xsmm.mapped_brgemm" in hloopt.optimize(lowered(layer, *shapes), *steps)
    assert_matches_xla(layer, *shapes)


def test_an_epilogue_keeps_nan():
    def layer(x, w):
        return jnp.clip(conv(x, w), 0, 6)

    assert_matches_xla(layer, (1, 6, 6, 8), (1, 1, 8, 16), spoil=lambda x, w: x.put(9, np.nan))
