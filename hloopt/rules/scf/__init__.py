"""Structured control flow."""

from hloopt.dialects import scf

ROOTS = {
    "branches": (scf.If, scf.IndexSwitch, scf.ExecuteRegion),
    "conditions": (scf.If, scf.While, scf.ExecuteRegion),
    "iterations": (scf.For, scf.Forall, scf.Parallel),
    "loops": (scf.For, scf.While),
}
"""The ops that a family's rules start from. It is imported when the first of them is seen."""
THOROUGH = ("conditions", "iterations")
