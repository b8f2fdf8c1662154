"""The optimiser beside MLIR and Enzyme-JAX: its own time, and XLA's time on its output.

python -m benchmarks.optimiser [--only time|output] [--layers N]

Times are the best of several turns. Run it with nothing else going.
"""

import argparse
import math
import random
import re
import shutil
import subprocess
from functools import partial
from importlib.util import find_spec
from statistics import geometric_mean

import jax
import jax.numpy as jnp
from jax.extend import backend
from jaxlib import xla_client
from jaxlib.mlir import ir
from jaxlib.mlir.passmanager import PassManager

import hloopt
from benchmarks.native import inputs_of
from benchmarks.programs import PROGRAMS, transformer
from benchmarks.timing import check, race, timed

MLIR_OPT = shutil.which("mlir-opt-22") or shutil.which("mlir-opt")
HAS_ENZYME = find_spec("enzyme_ad") is not None


def repetitive(ops, depth):
    """Live integer ops, a quarter of them repeats, spread over nested branches."""
    choose, lines, last = random.Random(0).choice, [], "%x"
    for level in range(depth):
        for step in range(ops // depth // 4):
            name, n = choose(["addi", "muli", "xori"]), f"{level}_{step}"
            lines += [f"%{twin}{n} = arith.{name} {last}, %y : i32" for twin in "ab"]
            lines += [f"%c{n} = arith.muli %a{n}, %b{n} : i32"]
            lines += [f"%d{n} = arith.subi %c{n}, {last} : i32"]
            last = f"%d{n}"
        lines.append(f"%r{level} = scf.if %p -> (i32) {{")
    for level in reversed(range(depth)):
        lines.append(f"scf.yield {last} : i32\n}} else {{\nscf.yield %x : i32\n}}")
        last = f"%r{level}"
    body = "\n".join(lines)
    return f"func.func @f(%x: i32, %y: i32, %p: i1) -> i32 {{\n{body}\nreturn %r0 : i32\n}}\n"


def training_step(layers, width=64):
    """One Adam step of a deep transformer: very many ops, on small tensors."""

    def loss(weights, x):
        for layer in weights:
            x = transformer(jnp, x, *layer)
        return (x**2).mean()

    def step(weights, first, second, t, x):
        def update(w, m, v):
            return w - 1e-3 * m / (1 - 0.9**t) / (jnp.sqrt(v / (1 - 0.999**t)) + 1e-8)

        grads = jax.grad(loss)(weights, x)
        first = jax.tree.map(lambda m, g: 0.9 * m + 0.1 * g, first, grads)
        second = jax.tree.map(lambda v, g: 0.999 * v + 0.001 * g * g, second, grads)
        return jax.tree.map(update, weights, first, second), first, second

    def f32(*shape):
        return jax.ShapeDtypeStruct(shape, jnp.float32)

    layer = [f32(width, 3 * width), f32(width, width), f32(width, 4 * width), f32(4 * width, width)]
    return jax.jit(step).lower(*[[layer] * layers] * 3, f32(), f32(16, width)).as_text()


def command(text, *words):
    return partial(subprocess.run, words, input=text, capture_output=True, text=True, check=True)


def mlir_passes(text, passes):
    """In this process, by the MLIR that comes with jaxlib: Debian's has no StableHLO."""
    with jax.interpreters.mlir.make_ir_context():
        module = ir.Module.parse(text)
        PassManager.parse(f"builtin.module({passes})").run(module.operation)
        return str(module)


def enzyme(text):
    """Enzyme-JAX's default pipeline, with the entry point made public again."""
    from enzyme_ad.jax import enzyme_call, full_optimization_pass_pipeline

    pipeline = f"{full_optimization_pass_pipeline()},tensor-empty-raise,drop-unsupported-attributes"
    entry, result = enzyme_call.run_pass_pipeline([], text, pipeline)
    header = rf"func\.func (?:private |public )?@{re.escape(entry)}\("
    return re.sub(header, "func.func public @main(", result, count=1)


def count_ops(text):
    return len(re.findall(r"^\s*%\S+ = ", text, re.MULTILINE))


def own_time(layers):
    def compare(what, ours, theirs, rounds=3):
        best = [math.inf, math.inf]
        for _ in range(rounds):
            best = [min(old, timed(call)[0]) for old, call in zip(best, (ours, theirs))]
        print(f"{what:62} {best[0]:6.2f} s {best[1]:6.2f} s {best[0] / best[1]:6.2f}x", flush=True)

    large, train = repetitive(200_000, 1), training_step(layers)
    small, deep, big = (
        command(text, "hloopt", "--cse")
        for text in (repetitive(20_000, 1), repetitive(20_000, 200), large)
    )
    print(f"{'whole-process time':62} {'hloopt':>8} {'other':>8}")
    if MLIR_OPT:
        compare("--cse on 200,000 ops, against mlir-opt", big, command(large, MLIR_OPT, "--cse"))
    compare("--cse on 200,000 ops, against 20,000", big, small)
    compare("--cse on 200 levels of regions, against one", deep, small)
    size = f"{count_ops(train):,} ops"
    compare(
        f"--inline --cse --canonicalize on {size}, against MLIR",
        command(train, "hloopt", "--inline", "--cse", "--canonicalize"),
        partial(mlir_passes, train, "inline,cse,canonicalize"),
    )
    if HAS_ENZYME:
        ours = command(train, "hloopt", "--fast-math", "--hlo-opt")
        what = f"--fast-math --hlo-opt on {size}, against Enzyme-JAX"
        compare(what, ours, partial(enzyme, train), rounds=1)


def on_xla(text, arrays):
    client = backend.get_backend("cpu")
    devices = xla_client.DeviceList(tuple(client.devices()[:1]))
    executable = client.compile_and_load(text, devices, xla_client.CompileOptions())
    return lambda: jax.block_until_ready(executable.execute(arrays))


def output_quality():
    optimisers = {"hloopt": lambda text: hloopt.optimize(text, "--fast-math", "--hlo-opt")}
    optimisers |= {"Enzyme-JAX": enzyme} if HAS_ENZYME else {}
    gains = {name: [] for name in optimisers}
    print(f"{'ops left, XLA speed-up':24} {'before':>6}", *[f"{name:>14}" for name in optimisers])
    for title, program in PROGRAMS.items():
        arrays = jax.device_put(inputs_of(program))
        text = jax.jit(partial(program.function, jnp), keep_unused=True).lower(*arrays).as_text()
        versions = {"": text} | {name: optimise(text) for name, optimise in optimisers.items()}
        runs = {name: on_xla(version, arrays) for name, version in versions.items()}
        check(title, runs["hloopt"](), runs[""]())
        best, cells = race(runs, rounds=4), []
        for name in optimisers:
            gains[name].append(best[""] / best[name])
            cells.append(f"{count_ops(versions[name]):7} {gains[name][-1]:5.2f}x")
        print(f"{title:24} {count_ops(text):6}", *cells, flush=True)
    print(f"{'geometric mean':31}", *[f"{geometric_mean(each):13.2f}x" for each in gains.values()])


def main(arguments=None):
    parser = argparse.ArgumentParser(prog="python -m benchmarks.optimiser", description=__doc__)
    parser.add_argument("--only", choices=["time", "output"], help="run one of the two parts")
    parser.add_argument("--layers", type=int, default=90, help="of the large training step")
    options = parser.parse_args(arguments)
    jax.config.update("jax_platforms", "cpu")
    for peer, is_here in {"mlir-opt": MLIR_OPT, "Enzyme-JAX": HAS_ENZYME}.items():
        if not is_here:
            print(f"{peer} is not installed, and is left out")
    if options.only != "output":
        own_time(options.layers)
    if options.only != "time":
        output_quality()


if __name__ == "__main__":
    main()
