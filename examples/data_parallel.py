"""Data-parallel training: hloopt computes each shard, and XLA's runtime averages the gradients.

Alone, it runs on four CPU devices. For two processes with two devices each, start both of these:

    python data_parallel.py localhost:9876 0 2
    python data_parallel.py localhost:9876 1 2
"""

import sys

import jax
import jax.numpy as jnp
import numpy as np
from jax import P

import hloopt.jax

DEVICES, STEPS, RATE = 4, 50, 0.1

if sys.argv[1:]:
    address, process, processes = sys.argv[1], int(sys.argv[2]), int(sys.argv[3])
    jax.distributed.initialize(address, processes, process, coordinator_bind_address=address)
    jax.config.update("jax_num_cpu_devices", DEVICES // processes)
else:
    jax.config.update("jax_num_cpu_devices", DEVICES)
mesh = jax.sharding.Mesh(np.array(jax.devices()), ("batch",))


def loss(weights, x, y):
    return jnp.mean((jnp.tanh(x @ weights[0]) @ weights[1] - y) ** 2)


@jax.shard_map(mesh=mesh, in_specs=(P(), P("batch"), P("batch")), out_specs=P())
def step(weights, x, y):
    value, gradient = jax.value_and_grad(lambda w: jax.lax.pmean(loss(w, x, y), "batch"))(weights)
    return jax.tree.map(lambda w, g: w - RATE * g, weights, gradient), value


def spread(array, spec):
    sharding = jax.NamedSharding(mesh, spec)
    return jax.make_array_from_callback(array.shape, sharding, lambda part: array[part])


def train(name, compiled_step):
    random = np.random.default_rng(0)
    first, second, x = (random.standard_normal(s, "f") for s in ((16, 64), (64, 4), (256, 16)))
    weights = spread(first / 4, P()), spread(second / 8, P())
    batch = spread(x, P("batch")), spread(np.sin(x[:, :4]), P("batch"))
    losses = []
    for _ in range(STEPS):
        weights, value = compiled_step(weights, *batch)
        losses.append(float(value))
    print(f"{name:8} loss {losses[0]:.4f} -> {losses[-1]:.4f} on {mesh.size} devices")


train("hloopt", hloopt.jax.jit(step))  # It warns that the all_reduce is XLA's.
train("jax.jit", jax.jit(step))
