"""hloopt's native code beside XLA:CPU, NumPy, libxsmm and the measured FMA peak, in one run."""

from functools import partial

import jax
import jax.numpy as jnp
import numpy as np
from rich.console import Console
from rich.table import Table

import hloopt
from benchmarks.peak import peak_program
from benchmarks.programs import LIBRARY_CALLS, PROGRAMS
from benchmarks.timing import check, race, timed
from hloopt.core.machine import available_cores
from hloopt.targets.target import host

COLUMNS = [
    *("program", "hloopt\nms", "XLA\nms", "NumPy\nms", "libxsmm\nms", "over\nXLA", "GFLOP/s"),
    *("of\npeak", "over 1\nthread", "compile\ns", "XLA\ncompile s"),
]
ALL = PROGRAMS | LIBRARY_CALLS


def inputs_of(program):
    """Normal numbers, scaled by their fan-in; or small integers."""
    random, dtype = np.random.default_rng(0), jnp.dtype(program.dtype)
    if dtype.kind == "i":
        return [random.integers(-100, 100, shape, dtype) for shape in program.shapes]
    return [
        (random.standard_normal(shape) / shape[max(0, len(shape) - 2)] ** 0.5).astype(dtype)
        for shape in program.shapes
    ]


def with_libxsmm(text):
    try:
        return hloopt.compile(text, "--lowering=libxsmm=1")
    except hloopt.Error:
        return None


def measure(name, peak, rounds):
    """A row of the table, the speed over XLA's, and both compile times."""
    program, (peak_call, peak_flops) = ALL[name], peak
    arrays = inputs_of(program)
    on_device = jax.device_put(arrays)
    lowered = jax.jit(partial(program.function, jnp)).lower(*on_device)
    text = lowered.as_text()
    their_compile, theirs = timed(lowered.compile)
    our_compile, ours = timed(lambda: hloopt.compile(text))

    kernels = {"ours": ours, "alone": hloopt.compile(text, threads=1)}
    if "dot_general" in text and (external := with_libxsmm(text)):
        kernels["libxsmm"] = external
    calls = {key: partial(kernel, *arrays) for key, kernel in kernels.items()}
    for call in calls.values():
        check(name, call(), theirs(*on_device))
    calls |= {"xla": lambda: jax.block_until_ready(theirs(*on_device)), "peak": peak_call}
    if program.runs_on_numpy:
        calls["numpy"] = partial(program.function, np, *arrays)

    best = race(calls, rounds)
    speed, gain = (ours.flops or 0) / best["ours"], best["xla"] / best["ours"]
    row = [
        f"{best[key] * 1e3:.2f}" if key in best else ""
        for key in ("ours", "xla", "numpy", "libxsmm")
    ]
    rates = [f"{speed / 1e9:.0f}", f"{speed * best['peak'] / peak_flops:.0%}"]
    row += [f"{gain:.2f}x", *(rates if name in PROGRAMS else ["", ""])]
    row += [f"{best['alone'] / best['ours']:.2f}x", f"{our_compile:.2f}", f"{their_compile:.2f}"]
    return [name, *row], gain, our_compile, their_compile


def show(console, names, peak, rounds):
    """Print a table of these programs, and give each one's speed over XLA's."""
    table, results = Table(box=None), []
    for title in COLUMNS:
        table.add_column(title, justify="left" if title == "program" else "right")
    for name in names:
        with console.status(name, refresh_per_second=0.1):
            row, *numbers = measure(name, peak, rounds)
        table.add_row(*row)
        results.append(numbers)
    gains, ours, theirs = zip(*results)
    console.print(table)
    console.print(f"cold compiles take {sum(ours) / sum(theirs):.2f}x XLA's time")
    return dict(zip(names, gains))


def report(cases, rounds):
    console, threads = Console(width=120), available_cores()
    peak = peak_program(threads)
    peak_speed = peak[1] / race({"peak": peak[0]}, rounds)["peak"]
    console.print(
        f"{host().cpu}, {threads} threads: the f32 FMA peak is {peak_speed / 1e9:.0f} GFLOP/s"
    )
    return show(console, list(cases), peak, rounds)
