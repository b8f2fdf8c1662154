"""A stand-in for NVIDIA's driver that runs PTX on the CPU, and is stricter than a GPU.

`decoder.py` turns PTX into instructions. `driver.c` has the driver's functions, `blocks.c` runs a
launch's threads, `memory.c` checks their accesses, and `arithmetic.c` and `warps.c` compute.
To use it outside pytest, call `ptx_emulator.install()` before the first CUDA kernel runs.
"""

import ctypes
import subprocess
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

from hloopt.runtime.gpu import cuda
from ptx_emulator import decoder

_decoded = cache(decoder.decode)
"""It also keeps the instructions alive."""


@ctypes.CFUNCTYPE(ctypes.c_void_p, ctypes.c_char_p, ctypes.c_void_p, ctypes.c_size_t)
def _decode(text, log, room):
    try:
        return ctypes.addressof(_decoded(text.decode()))
    except decoder.Refusal as refusal:
        if room:
            message = str(refusal).encode()[: room - 1] + b"\0"
            ctypes.memmove(log, message, len(message))
        return None


class _Controls(ctypes.Structure):
    """As in driver.c."""

    _fields_ = (
        ("decode", type(_decode)),
        ("capacity", ctypes.c_int64),
        ("allocated", ctypes.c_int64),
        ("live", ctypes.c_int64),
        ("status", ctypes.c_int64),
        ("failing", ctypes.c_char * 64),
        ("log", ctypes.c_char * (1 << 16)),
    )


class Emulator:
    def __init__(self):
        self._folder = TemporaryDirectory(prefix="ptx-emulator-")
        self.path = f"{self._folder.name}/libcuda.so.1"
        sources = "".join(f'#include "{path}"\n' for path in Path(__file__).parent.glob("*.c"))
        flags = ["-O1", "-ffp-contract=off", "-shared", "-fPIC", *decoder.c_definitions()]
        command = ["gcc", *flags, "-xc", "-", "-o", self.path, "-lm"]
        subprocess.run(command, input=sources, text=True, check=True)
        self.library = ctypes.CDLL(self.path)
        self.controls = _Controls.in_dll(self.library, "controls")
        self.controls.decode = _decode
        self.reset()

    def reset(self):
        self.controls.capacity = 1 << 31
        self.fail("")
        self.take_log()

    def fail(self, function, status=999):
        """From now on, this function of the driver returns this status."""
        self.controls.failing, self.controls.status = function.encode(), status

    def take_log(self):
        """The driver's calls since this was last asked, but for those that switch contexts."""
        lines, self.controls.log = self.controls.log.decode().splitlines()[1:], b""
        return lines

    @property
    def fault(self):
        """Why the last launch that failed did so."""
        return (ctypes.c_char * 512).in_dll(self.library, "fault_message").value.decode()


emulator = cache(Emulator)


def install():
    cuda.LIBRARY = emulator().path
    return emulator()
