"""Device code in the IR: first an object of a gpu.binary, then the bytes of a global."""

import re
from typing import NamedTuple

from xdsl.ir import Attribute

from hloopt.core import attributes
from hloopt.core.attribute_names import DEVICE_CODE
from hloopt.core.attributes import Dense
from hloopt.core.interning import spell
from hloopt.core.nodes import Op
from hloopt.core.scanner import Scanner
from hloopt.dialects import gpu, memref
from hloopt.errors import Error, Source

_OBJECT = re.compile(
    r'#gpu\.object<#(hloopt\.wgsl|nvvm\.target<.*?>), (assembly = |fatbin = )?(?=")'
)


class DeviceCode(NamedTuple):
    form: str
    """wgsl, ptx or fatbin."""
    data: bytes

    def as_object(self, chip: str) -> Attribute:
        target = "#hloopt.wgsl" if self.form == "wgsl" else f'#nvvm.target<chip = "{chip}">'
        text = attributes.quote(self.data.decode("utf-8", "surrogateescape"))
        label = "assembly = " * (self.form != "fatbin")
        return attributes.dialect_attribute(f"#gpu.object<{target}, {label}{text}>")

    @staticmethod
    def of(binary: gpu.Binary) -> "DeviceCode":
        spelling = spell(binary.objects[0]) if len(binary.objects) == 1 else ""
        if not (head := _OBJECT.match(spelling)):
            raise binary.error("needs one object: WGSL, or PTX or a fatbin for an #nvvm.target")
        data = Scanner(Source("", spelling[head.end() :])).string()
        form = "wgsl" if "wgsl" in head[1] else "ptx" if head[2] == "assembly = " else "fatbin"
        return DeviceCode(form, data.encode("utf-8", "surrogateescape"))


def device_code(module: Op, form: str) -> bytes:
    """The ptx or wgsl that a module has been lowered to."""
    found = [
        op.initial_value.raw
        for op in module.find(memref.Global)
        if op.attributes.get(DEVICE_CODE) is attributes.string(form)
        and isinstance(op.initial_value, Dense)
    ]
    if len(found) != 1:
        raise Error(
            f"expected one module of kernels in {form.upper()}, but the program has {len(found)}"
        )
    return found[0]
