"""The arguments and results of `hloopt-run`: made up, loaded, saved and shown."""

import io
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from math import prod
from tokenize import TokenError
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hloopt.cli.streams import InputFile, write_bytes
from hloopt.core import types
from hloopt.core.interning import spell
from hloopt.core.numbers import dtype_of
from hloopt.core.types import Type
from hloopt.errors import Error
from hloopt.formats.calling_convention import CallingConvention
from hloopt.library.sample_data import sample_array

Array = NDArray[Any]

_NPY = np.lib.format.MAGIC_PREFIX
_DAMAGE = (
    ValueError,
    EOFError,
    RuntimeError,
    SyntaxError,
    TokenError,
    zipfile.BadZipFile,
    zlib.error,
)
"""What NumPy raises for a file that is damaged or encrypted."""
_MOST_ELEMENTS = 1 << 48
_SHOWN = 6
"""Elements in a summary."""


def made_up(inputs: Sequence[Type], pattern: str, seed: int) -> list[Array]:
    for position, type_ in enumerate(inputs):
        if not types.is_static(type_):
            raise Error(
                f"cannot make up argument {position}, of type {spell(type_)}",
                notes=["give the arguments with --input, or fix their shapes with --refine-shapes"],
            )
        if prod(types.shape_of(type_)) > _MOST_ELEMENTS:
            raise Error(f"argument {position}, of type {spell(type_)}, cannot fit in memory")
    generator = np.random.default_rng(seed)
    return [sample_array(type_, pattern, generator) for type_ in inputs]


def load(
    file: InputFile, inputs: Sequence[Type], convention: CallingConvention | None
) -> list[Array]:
    """The arguments in a file that `np.save` or `np.savez` wrote."""
    path, stored = file.path, _stored_arrays(file)
    prefix = "arr_" if "arr_0" in stored and "arg0" not in stored else "arg"
    given = {name for name in stored if name.startswith(prefix)}
    wanted: Sequence[Type | None] = inputs
    if convention and (len(given) == convention.arguments or len(given) != len(inputs)):
        wanted = convention.passed(inputs)
    names = [f"{prefix}{position}" for position in range(len(wanted))]
    if given != set(names):
        odd = min(given ^ set(names))
        raise Error(
            f"'{path}' has {'an extra' if odd in given else 'no'} array '{odd}'",
            notes=[
                f"the function takes ({types.spell_all(inputs)})",
                "save them in order with np.savez(path, x, y), or name them arg0, arg1, ...",
            ],
        )
    return [
        stored[name] if type_ is None else _restored(stored[name], type_)
        for name, type_ in zip(names, wanted)
    ]


def _stored_arrays(file: InputFile) -> dict[str, Array]:
    path = file.path
    try:
        with file.open() as source:
            if not source.read(len(_NPY)).startswith((_NPY, b"PK")):
                raise Error(f"'{path}' is not an .npz file, nor an .npy file")
            source.seek(0)
            stored = np.load(source, allow_pickle=False)
            if isinstance(stored, np.ndarray):
                return {"arg0": stored}
            return {name: stored[name] for name in stored if name.startswith(("arg", "arr_"))}
    except OSError as error:
        raise Error(f"cannot read '{path}': {error.strerror or error}") from None
    except _DAMAGE as error:
        raise Error(f"cannot read '{path}': {error}") from None


def save(path: str, arrays: Sequence[Array], prefix: str = "out") -> None:
    buffer = io.BytesIO()
    named: dict[str, Any] = {f"{prefix}{i}": _storable(array) for i, array in enumerate(arrays)}
    np.savez(buffer, **named)
    write_bytes(buffer.getvalue(), path)


def _is_foreign(dtype: np.dtype[Any]) -> bool:
    """Whether it is one of `ml_dtypes`, which NumPy's files cannot name."""
    return dtype.type.__module__ != "numpy"


def _storable(array: Array) -> Array:
    return array.astype(np.float32) if _is_foreign(array.dtype) else array


def _restored(array: Array, type_: Type) -> Array:
    dtype = dtype_of(type_)
    array = array.astype(array.dtype.newbyteorder("="), copy=False)
    if _is_foreign(dtype) and array.dtype == np.float32:
        return array.astype(dtype)
    # Saving such an array as it is leaves nameless bytes.
    return (
        array.view(dtype) if _is_foreign(dtype) and array.dtype == f"V{dtype.itemsize}" else array
    )


def _texts(array: Array) -> list[str]:
    """Each element as `vector.print` shows it."""

    def text(number: complex) -> str:
        if isinstance(number, complex):
            return f"({number.real:g}, {number.imag:g})"
        return f"{number:g}" if isinstance(number, float) else str(int(number))

    return list(map(text, _storable(array).ravel().tolist()))


def rows(array: Array, type_: Type) -> Iterator[str]:
    """A line for each innermost row."""
    if types.element_of(type_) is type_:
        yield from _texts(array)
        return
    shape = array.shape or (1,)
    for row in array.reshape(prod(shape[:-1]), shape[-1]):
        yield f"( {', '.join(_texts(row))} )"


def summary(array: Array) -> str:
    """The first elements, and the range of them all."""
    text = ", ".join(_texts(array.flat[:_SHOWN]))
    if array.size <= _SHOWN:
        return f"[{text}]"
    if array.dtype.kind == "c":
        return f"[{text}, ...]"
    stored = _storable(array)
    least, most = _texts(np.array([stored.min(), stored.max()]))
    return f"[{text}, ...] from {least} to {most}"


def for_json(array: Array) -> Any:
    """Nested lists. JSON has no NaN or infinity, so those are strings; a complex is a pair."""
    is_narrow_integer = _is_foreign(array.dtype) and "int" in array.dtype.name
    array = array.astype(np.int8) if is_narrow_integer else _storable(array)
    if array.dtype.kind == "c":
        array = np.stack([array.real, array.imag], axis=-1)
    if array.dtype.kind == "f":
        return np.where(np.isfinite(array), array.astype(object), array.astype(str)).tolist()
    return array.tolist()
