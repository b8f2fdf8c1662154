"""Under `shard_map`, hloopt computes each shard and XLA's runtime communicates."""

import os
import re
import socket
import subprocess
import sys
from pathlib import Path

import pytest

pytest.importorskip("jax")

EXAMPLE = Path(__file__).parents[2] / "examples" / "data_parallel.py"
PLACEMENT = """
import warnings
import jax, jax.numpy as jnp, numpy as np, pytest, hloopt, hloopt.jax
from jax import P, lax

warnings.simplefilter("error", hloopt.jax.FallbackWarning)
devices, x = jax.devices(), np.arange(32, dtype="f").reshape(8, 4)
assert hloopt.jax.jit(jnp.sin)(jax.device_put(x, devices[2])).devices() == {devices[2]}

for kind in jax.sharding.AxisType.Auto, jax.sharding.AxisType.Explicit:
    mesh = jax.make_mesh((2, 2), ("i", "j"), (kind, kind))
    spec = P("i", "j")
    spread = jax.device_put(x, jax.NamedSharding(mesh, spec))
    over = jax.shard_map(mesh=mesh, in_specs=spec, out_specs=spec)

    def local(x):
        return jnp.sin(x) / x.sum()

    right = jax.jit(over(local))(spread)
    for ours in jax.jit(over(hloopt.jax.jit(local))), hloopt.jax.jit(over(local)):
        assert " sine(" not in ours.lower(spread).compile().as_text()
        np.testing.assert_allclose(found := ours(spread), right, 1e-5)
        assert found.sharding == right.sharding
    np.testing.assert_allclose(over(hloopt.jax.jit(local))(spread), right, 1e-5)

    swap = over(lambda x: x.at[1].set(x[2]).at[2].set(x[1]))
    ours, donated = hloopt.jax.jit(swap, donate_argnums=0, in_place=True), spread + 0
    assert "output_to_operand_aliasing" in ours.lower(donated).compile().as_text()
    np.testing.assert_array_equal(ours(donated), jax.jit(swap)(spread))
    assert donated.is_deleted()

    def ring(x):
        turn = lambda _, x: jnp.sin(lax.ppermute(x, "i", [(0, 1), (1, 0)])) + lax.axis_index("j")
        return lax.fori_loop(0, 3, turn, x)

    with pytest.warns(hloopt.jax.FallbackWarning, match="collective_permute at"):
        ours = hloopt.jax.jit(over(ring)).lower(spread).compile()
    assert " sine(" not in ours.as_text()
    np.testing.assert_allclose(ours(spread), jax.jit(over(ring))(spread), 1e-5, 1e-6)

    with pytest.warns(hloopt.jax.FallbackWarning, match="outside a shard_map"):
        assert hloopt.jax.jit(jnp.sin)(spread).sharding == spread.sharding
    with pytest.raises(hloopt.Error, match="outside a shard_map"):
        hloopt.jax.jit(jnp.cos, fallback=False)(spread)
"""


def start(*arguments, **environment):
    return subprocess.Popen(
        [sys.executable, *map(str, arguments)],
        env=os.environ | {"JAX_PLATFORMS": "cpu", **environment},
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
    )


def outputs(*processes):
    try:
        printed = [process.communicate(timeout=200) for process in processes]
    finally:
        for process in processes:
            process.kill()
    assert [process.returncode for process in processes] == [0] * len(processes), printed
    return printed


def assert_trains(out, err):
    ours, theirs = ([*map(float, pair)] for pair in re.findall(r"(\S+) -> (\S+) on 4 devices", out))
    assert ours[1] < ours[0] / 2
    assert ours == pytest.approx(theirs, rel=1e-2)
    assert re.findall(r"^  (\S+) at \S+data_parallel.py:", err, re.M) == ["stablehlo.all_reduce"]


def test_placement_shardings_and_collectives_on_four_devices():
    outputs(start("-c", PLACEMENT, JAX_NUM_CPU_DEVICES="4"))


def test_data_parallel_training_on_four_devices():
    assert_trains(*outputs(start(EXAMPLE))[0])


def test_data_parallel_training_on_two_processes():
    with socket.create_server(("127.0.0.1", 0)) as free:
        address = f"127.0.0.1:{free.getsockname()[1]}"
    for printed in outputs(*(start(EXAMPLE, address, number, 2) for number in range(2))):
        assert_trains(*printed)
