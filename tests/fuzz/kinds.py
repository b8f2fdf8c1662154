"""The kinds of random program, how often each is drawn, and the case that a seed gives."""

import random
from functools import partial

from native.layers import KINDS as LAYERS
from native.layers import layer
from random_programs import random_arguments, random_program

from fuzz.cases import FAST_MATH, Case
from fuzz.contractions import contraction_program
from fuzz.generator import SIZES, wide_program, with_extremes
from fuzz.gpus import random_pipeline
from fuzz.linalg_programs import linalg_program
from fuzz.near_misses import near_miss
from fuzz.scalars import scalar_program
from fuzz.schedules import random_schedule
from fuzz.steps import random_additions, random_steps, random_target

_SOME_ARGUMENTS = [slice(None), slice(1), slice(1, None), slice(1, None), slice(1, None, 2)]


def _with_arguments(text, seed, rng):
    arguments = random_arguments(text, seed, special=rng.random() < 0.4)
    if rng.random() < 0.5:
        arguments = [with_extremes(array, rng) for array in arguments]
    return Case(text, arguments, random_steps(rng))


def _any_ops(seed, rng):
    return _with_arguments(wide_program(seed), seed, rng)


def _one_layer(seed, rng):
    return _with_arguments(layer(rng.choice([*LAYERS]), seed), seed, rng)


def _fast_math(seed, rng):
    """Finite numbers that never round, so the assumptions change only the sign of a zero."""
    elements = ("f32", "f32", "f64", "i32", "i1")
    text = random_program(seed, sizes=rng.choice(SIZES[:3]), elements=elements, rounding=False)
    return Case(text, random_arguments(text, seed), (FAST_MATH, *random_steps(rng)))


def _near_miss(seed, rng):
    text, rounds = near_miss(seed)
    if rng.random() < 0.3:
        granted = "--fast-math=reassoc" if rounds else FAST_MATH
        return Case(text, random_arguments(text, seed), (granted,), tolerance=1e-5 * rounds)
    arguments = random_arguments(text, seed, special=rng.random() < 0.6)
    return Case(text, arguments, tolerance=1e-5 * rounds)


def _scalars(seed, rng):
    return _with_arguments(scalar_program(seed), seed, rng)._replace(steps=())


def _linalg(make, seed, rng, dynamic=0):
    text, signature = make(seed, dynamic)
    arguments = random_arguments(signature, seed, special=rng.random() < 0.3)
    if make is contraction_program:
        arguments = [with_extremes(array, rng) for array in arguments]
    return Case(text, arguments, random_steps(rng, 0.1))


def _dynamic(seed, rng):
    if rng.random() < 0.2:
        from fuzz.jax_programs import polymorphic_program

        text, static, arguments, tolerance = polymorphic_program(seed)
        return Case(text, arguments, tolerance=tolerance, static=static)
    make = rng.choice([linalg_program, linalg_program, contraction_program])
    case = _linalg(make, seed, rng, dynamic=rng.choice([0.3, 0.6, 1]))
    return case._replace(steps=(), specialize=rng.random() < 0.3)


def _from_jax(name, seed, rng, scale=1):
    from fuzz.jax_programs import jax_program

    text, arguments, tolerance = jax_program(name, seed, scale)
    steps = ("--fast-math=reassoc",) * (name == "winograd") + random_steps(rng, share=0.06)
    return Case(text, arguments, steps, tolerance=tolerance, may_grow=name == "updates")


def _scheduled(seed, rng):
    makers = [
        partial(_linalg, linalg_program),
        partial(_linalg, contraction_program),
        _any_ops,
        _one_layer,
        partial(_from_jax, "products"),
        partial(_from_jax, "images"),
    ]
    case = rng.choices(makers, [3, 2, 2, 3, 1, 1])[0](seed, rng)
    return case._replace(steps=(), schedule=random_schedule(rng))


def _on_gpu(back_end, seed, rng):
    weights = {"ops": 30, "layer": 10, "linalg": 10, "updates": 4, "tiny": 2, "products": 12}
    weights |= {"layers": 1, "images": 4, "sorts": 5, "scatters": 6, "running": 2, "algebra": 1}
    weights |= {"attention": 5, "contractions": 4}
    [kind] = rng.choices([*weights], [*weights.values()])
    smaller = {"scale": rng.choice([0.15, 0.15, 0.4])} if kind in _JAX_WEIGHTS else {}
    case = KINDS[kind][1](seed, rng, **smaller)
    return case._replace(steps=(random_pipeline(back_end, rng),))


_JAX_WEIGHTS = {"updates": 6, "tiny": 3, "products": 6, "layers": 2, "images": 2.5, "sorts": 3}
_JAX_WEIGHTS |= {"scatters": 3, "running": 2, "algebra": 1, "attention": 1.5, "winograd": 0.2}
_JAX_WEIGHTS |= {"strides": 2}
KINDS = {
    "ops": (60, _any_ops),
    "layer": (8, _one_layer),
    "fast-math": (6, _fast_math),
    "rules": (18, _near_miss),
    "scalars": (8, _scalars),
    "linalg": (8, partial(_linalg, linalg_program)),
    "contractions": (10, partial(_linalg, contraction_program)),
    "dynamic": (5, _dynamic),
    "schedules": (3, _scheduled),
    "cuda": (3, partial(_on_gpu, "cuda")),
    "vulkan": (2, partial(_on_gpu, "vulkan")),
    **{name: (weight, partial(_from_jax, name)) for name, weight in _JAX_WEIGHTS.items()},
}
"""The weight of each, and a function that makes it. A costly kind has a low weight."""
WRAPPERS = "wrappers"
"""The kind that is no `Case`, since it runs inside JAX."""
WEIGHTS = {name: weight for name, (weight, _) in KINDS.items()} | {WRAPPERS: 1}


def kind_of(seed, among=()):
    names = list(among or WEIGHTS)
    return random.Random(f"kind{seed}").choices(names, [WEIGHTS[name] for name in names])[0]


def case_of(kind, seed):
    rng = random.Random(f"case{seed}")
    case = KINDS[kind][1](seed, rng)

    def sometimes(probability, value, otherwise):
        return value if rng.random() < probability else otherwise

    is_narrow = any(x.itemsize < 4 for x in case.arguments)  # The host may have dot products.
    target = random_target(rng, prefers_host=is_narrow and kind in ("products", "contractions"))
    case = case._replace(steps=(target, *case.steps), threads=rng.choice([1, 2, 3]))
    if case.static:
        return case
    return case._replace(
        bound=sometimes(0.25, rng.choice(_SOME_ARGUMENTS), None),
        donated=sometimes(
            0.3 * (kind != "dynamic"),
            rng.choice([slice(None), slice(None, None, -1), slice(1)]),
            None,
        ),
        additions=sometimes(0.25, random_additions(rng), ()),
        cuts=sometimes(0.07, tuple(sorted(rng.random() for _ in range(4))), ()),
    )
