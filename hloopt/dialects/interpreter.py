"""The ops with which StableHLO's own interpreter is tested. They are read, and never run."""

from hloopt.core.codecs import ANY, STRING
from hloopt.core.fields import Operand, Operands, Prop, optional
from hloopt.core.nodes import ANY_EFFECT, Op


class Probe(Op):
    """Writes its operand to a file, and passes it on."""

    name = "interpreter.probe"
    syntax = "$operand, probe_id = $probe_id $attrs : $type(operand, result)"
    needs_host = True
    operand = Operand()
    probe_id = Prop(STRING)
    effects = ANY_EFFECT

    def fits_syntax(self) -> bool:
        return self.operand.type is self.result.type


class RunParallel(Op):
    """Runs a grid of functions, one on each device."""

    name = "interpreter.run_parallel"
    needs_devices = True
    inputs = Operands()
    programs = Prop(ANY)
    infeed = optional(ANY)
    result_count = None
    effects = ANY_EFFECT
