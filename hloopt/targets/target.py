"""The machine that code is generated for, kept in the module so that it survives a pipe."""

from functools import cache
from typing import NamedTuple

from xdsl.dialects.builtin import DictionaryAttr, IntegerAttr, StringAttr
from xdsl.ir import Attribute

from hloopt.core import attributes
from hloopt.core.attribute_names import TARGET
from hloopt.core.machine import MOST_THREADS, available_cores
from hloopt.core.nodes import Op
from hloopt.errors import Error, did_you_mean


class Target(NamedTuple):
    triple: str
    cpu: str
    """What to tune for. Only `features` say which instructions may be used."""
    features: str
    """In LLVM's spelling: `+avx2,+fma`."""
    cores: int = 4
    """How many to divide work for. The code runs on any number."""

    @property
    def architecture(self) -> str:
        name = self.triple.partition("-")[0]
        return "aarch64" if name == "arm64" else name

    def has(self, feature: str) -> bool:
        return f",+{feature}," in f",{self.features},"

    @property
    def has_masks(self) -> bool:
        """Whether masked loads and stores of every element type are single instructions."""
        return self.has("avx512bw") and self.has("avx512vl")

    @property
    def has_fma(self) -> bool:
        return self.has("fma") or self.architecture == "aarch64"

    @property
    def vector_bits(self) -> int:
        return 512 if self.has_masks else 256 if self.has("avx2") else 128

    @property
    def vector_registers(self) -> int:
        return 32 if self.has_masks or self.architecture == "aarch64" else 16


_TEXTS = ("cpu", "features", "triple")
_X86 = "x86_64-unknown-linux-gnu"
_AVX2 = "+avx,+avx2,+bmi,+bmi2,+f16c,+fma,+lzcnt,+movbe,+popcnt"
_AVX512 = f"{_AVX2},+avx512bw,+avx512cd,+avx512dq,+avx512f,+avx512vl"
_NAMED = {
    "avx2": Target(_X86, "x86-64-v3", _AVX2),
    "avx512": Target(_X86, "x86-64-v4", _AVX512),
    "neon": Target("aarch64-unknown-linux-gnu", "generic", "+neon"),
}


@cache
def host() -> Target:
    from llvmlite import binding  # Slow to import.

    features = sorted(f"+{name}" for name, on in binding.get_host_cpu_features().items() if on)
    triple, cpu = binding.get_process_triple(), binding.get_host_cpu_name()
    return Target(triple, cpu, ",".join(features), available_cores())


def named(name: str) -> Target:
    """`generic` is the host's architecture with none of its extensions."""
    if name == "host":
        return host()
    if name == "generic":
        return Target(host().triple, "generic", "")
    if name not in _NAMED:
        known = [*_NAMED, "generic", "host"]
        hint = did_you_mean(name, known)
        raise Error(f"unknown target '{name}'{hint}", notes=[f"the targets are {', '.join(known)}"])
    return _NAMED[name]


def set_target(module: Op, target: Target) -> bool:
    """Returns whether that changed it."""
    fields: dict[str, Attribute] = {
        name: attributes.string(getattr(target, name)) for name in _TEXTS
    }
    fields["cores"] = attributes.integer(target.cores)
    old, new = module.attributes.get(TARGET), attributes.dictionary(fields)
    module.set_attribute(TARGET, new)
    return old is not new


def recorded_target(module: Op) -> Target | None:
    if (stored := module.attributes.get(TARGET)) is None:
        return None
    entries = stored.data if isinstance(stored, DictionaryAttr) else {}
    texts = {name: text.data for name, text in entries.items() if isinstance(text, StringAttr)}
    if tuple(sorted(texts)) != _TEXTS:
        raise module.error(f"needs the strings {', '.join(_TEXTS)} in its '{TARGET}'")
    target = Target(texts["triple"], texts["cpu"], texts["features"])
    if isinstance(cores := entries.get("cores"), IntegerAttr):
        return target._replace(cores=min(max(attributes.number_of(cores), 1), MOST_THREADS))
    return target


def target_of(module: Op) -> Target:
    """The module's target. If it has none, the host becomes its target."""
    if (target := recorded_target(module)) is None:
        set_target(module, target := host())
    return target
