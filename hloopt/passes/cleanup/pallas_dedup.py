# /// pass
# summary = "Run CSE and canonicalize on the Pallas kernels inside custom calls. Needs jaxlib."
# ///
"""jaxlib only decodes, verifies and encodes. Each kernel keeps the version that it came in."""

import base64
import hashlib
import io
import json
import re
from collections.abc import Callable
from functools import cache
from importlib import import_module
from typing import Any

from xdsl.dialects.builtin import DictionaryAttr, StringAttr
from xdsl.ir import Attribute

from hloopt.analysis.verify import verify
from hloopt.core import attributes
from hloopt.dialects import stablehlo as hlo
from hloopt.dialects.builtin import Module
from hloopt.errors import Error
from hloopt.formats.mosaic import generic_text, jaxlib_mlir
from hloopt.formats.text import read, write
from hloopt.passes.cleanup import canonicalize, cse

_LOCATIONS = re.compile(rb', "debug_locations": "[^"]*"')
"""Newer JAX keeps a TPU kernel's source locations beside it. They fit only the ops that it had."""

Optimise = Callable[[bytes, str], bytes]
"""From a kernel's bytecode and its family, which is empty if it has no versions."""


def run(module: Module) -> bool:
    optimise, changed = cache(_optimise), False
    for call in module.find(hlo.CustomCall):
        if (edit := _EDITORS.get(call.call_target_name)) is None:
            continue
        before = call.form
        try:
            edit(call, optimise)
        except Error as error:
            message = f"holds a kernel that cannot be optimised: {error.message}"
            raise call.error(message, *error.notes) from None
        changed |= call.form is not before
    return changed


def simplify(kernel: Any) -> Any:
    """One of jaxlib's modules after our passes, in the same context; itself if nothing changed."""
    module = read(generic_text(kernel), "<kernel>")
    verify(module)
    changed = canonicalize.run(module)
    while cse.run(module):
        changed = True
        canonicalize.run(module)
    text = write(module, generic=True, debug_info=True)
    return type(kernel).parse(text, kernel.context) if changed else kernel


def _optimise(bytecode: bytes, family: str) -> bytes:
    with jaxlib_mlir("--pallas-dedup") as mlir:
        try:
            kernel = mlir.Module.parse(bytecode)
            if family:
                version = kernel.operation.attributes[f"stable_{family}.version"].value
                _run_serde(kernel, family, "serialize=false")
            if (simpler := simplify(kernel)) is kernel:
                return bytecode
            if family:
                _run_serde(simpler, family, f"serialize=true target-version={version}")
        except KeyError:
            raise Error("it has no version") from None
        except mlir.MLIRError as refusal:
            reason = "".join(one.message[:300] for one in refusal.error_diagnostics[:1])
            raise Error(f"jaxlib refuses it: {reason}") from None
        buffer = io.BytesIO()
        simpler.operation.write_bytecode(buffer, desired_version=0 if family else None)
        return buffer.getvalue()


def _run_serde(kernel: Any, family: str, options: str) -> None:
    manager = import_module("jaxlib.mlir.passmanager").PassManager
    manager.parse(f"builtin.module({family}-serde{{{options}}})").run(kernel.operation)


def _bytes_of(attribute: Attribute | None) -> bytes:
    if not isinstance(attribute, StringAttr):
        raise Error("its configuration is not one that JAX writes")
    return attribute.data.encode("utf-8", "surrogateescape")


def _string_of(data: bytes) -> Attribute:
    return attributes.string(data.decode("utf-8", "surrogateescape"))


def _edit_tpu(call: hlo.CustomCall, optimise: Optimise) -> None:
    text = _bytes_of(call.backend_config)
    try:
        body = json.loads(text)["custom_call_config"]["body"].encode()
        bytecode = base64.b64decode(body, validate=True)
    except (ValueError, LookupError, TypeError, AttributeError):
        raise Error("its configuration is not one that JAX writes") from None
    new = base64.b64encode(optimise(bytecode, "mosaic"))
    if new != body:
        call.update(backend_config=_string_of(_LOCATIONS.sub(b"", text.replace(body, new))))


def _dictionary_editor(key: str, family: str) -> Callable[[hlo.CustomCall, Optimise], None]:
    def edit(call: hlo.CustomCall, optimise: Optimise) -> None:
        config = call.attributes.get("mhlo.backend_config", call.backend_config)
        entries = dict(config.data) if isinstance(config, DictionaryAttr) else {}
        old = _bytes_of(entries.get(key))
        if (new := optimise(old, family)) == old:
            return
        entries[key] = _string_of(new)
        if "kernel_hash" in entries:  # The runtime caches compiled kernels by it.
            entries["kernel_hash"] = _string_of(hashlib.sha256(new).digest())
        if config is call.backend_config:
            call.update(backend_config=attributes.dictionary(entries))
        else:
            call.set_attribute("mhlo.backend_config", attributes.dictionary(entries))

    return edit


_EDITORS = {
    "tpu_custom_call": _edit_tpu,
    "mosaic_gpu_v2": _dictionary_editor("module", "mosaic_gpu"),
    "__gpu$xla.gpu.triton": _dictionary_editor("ir", ""),
}
