"""The names and order of the stages. `analysis.stages` has their predicates."""

from enum import IntEnum

from hloopt.errors import Error, did_you_mean

STAGE_FLAGS = ("preprocess", "tensor", "bufferize", "memref", "lowering")
"""The default bundles, in order. A pass's header names one of them, or `GPU`, as its `stage`."""
GPU = "gpu"


class Stage(IntEnum):
    INPUT = 0
    TENSOR = 1
    BUFFER = 2
    LOOPS = 3
    LLVM = 4

    @staticmethod
    def named(name: str) -> "Stage":
        if name not in _NAMES:
            note = f"the stages are: {', '.join(map(str, Stage))}"
            raise Error(f"unknown stage '{name}'{did_you_mean(name, _NAMES)}", notes=[note])
        return _NAMES[name]

    def __str__(self) -> str:
        return self.name.lower()

    @property
    def flag(self) -> str:
        """The bundle that brings IR here from the stage before."""
        return ("preprocess", "bufferize", "memref", "lowering")[self - 1]

    @property
    def beyond(self) -> "Stage | None":
        """The first stage that holds nothing for a bundle that starts at this one.

        That is not always the next: linalg on tensors may still need preprocessing, and linalg
        on memrefs has no `scf.forall` unless it was tiled.
        """
        if self <= Stage.TENSOR:
            return Stage.BUFFER
        return Stage.LLVM if self < Stage.LLVM else None


_NAMES = {str(stage): stage for stage in Stage} | {"linalg": Stage.TENSOR}
