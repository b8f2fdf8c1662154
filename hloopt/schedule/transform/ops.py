"""The ops of a script, with MLIR's syntax and names.

They exist only while a script runs, and are never printed. So they are no part of `dialects`,
where a script stays as it was written.
"""

from dataclasses import replace
from typing import Any, ClassVar

from hloopt.core import codecs, types
from hloopt.core.codecs import ANY, BOOL, DICTIONARY, FLAG, INT, STRING, TYPE, list_of, numbered
from hloopt.core.fields import Body, Operand, Operands, OptionalOperand, Prop, optional
from hloopt.core.nodes import Op
from hloopt.core.parser import Parser
from hloopt.dialects.common.upstream import read_implicit
from hloopt.syntax.reader import Draft, Reader

KINDS: dict[str, type["ScriptOp"]] = {}


def _read_sizes(parser: Parser) -> tuple[int, ...]:
    def size() -> int:
        if parser.peek("%") or parser.peek("["):
            raise parser.error("a size must be a number; it cannot be a handle, or scalable")
        return parser.int64()

    return tuple(parser.listed("[]", size))


_SIZES = replace(codecs.INTS, read=_read_sizes)
_FAILURES = numbered(("", "propagate", "suppress"), types.i32)
_SCALABLE = codecs.integers_of(types.i1)
_INTERFACES = numbered(("LinalgOp", "TilingInterface", "LoopLikeInterface"), types.i32)


class ScriptOp(Op):
    """A subclass has a `suffix` for a name, which keeps it out of the reader's own table."""

    suffix: ClassVar[str]
    consumes: ClassVar[bool] = False
    """Whether it ends the handles to its first operand's ops, and to those inside them."""
    result_count: ClassVar[int | None] = 1

    def __init_subclass__(cls, **keywords: Any) -> None:
        super().__init_subclass__(**keywords)
        if "suffix" in vars(cls):
            cls.name = f"transform.{cls.suffix}"
            KINDS[cls.name] = cls

    def unprinted(self, printer: object) -> str:
        raise NotImplementedError


class Targeted(ScriptOp):
    syntax = "$target $attrs : $signature"
    target = Operand()


class Yield(ScriptOp):
    suffix = "yield"
    syntax = "$handles $attrs(? : $types(handles)?)"
    handles = Operands()
    result_count = 0


class _WithBody(ScriptOp):
    body = Body()
    result_count = None
    write_arrow = ScriptOp.unprinted

    @staticmethod
    def read_arrow(reader: Reader, draft: Draft) -> None:
        draft.types = []
        if reader.accept("->"):
            several = reader.peek("(")
            draft.types = reader.result_types() if several else reader.separated(reader.type)


class NamedSequence(_WithBody):
    suffix = "named_sequence"
    syntax = "$definition"
    write_definition = ScriptOp.unprinted

    @staticmethod
    def read_definition(reader: Reader, draft: Draft) -> None:
        def parameter() -> Any:
            found = reader.parameter()
            reader.attrs(draft)
            reader.optional_location()
            return found

        _ = reader.accept("private") or reader.accept("public")
        reader.symbol()
        parameters = reader.listed("()", parameter)
        if reader.accept("->"):
            reader.result_types()
        if reader.accept("attributes"):
            reader.attrs(draft)
        draft.regions.append(read_implicit(reader, Yield.build, parameters))


class Sequence(_WithBody):
    suffix = "sequence"
    syntax = "(?$root : $type(root)?) $arrow failures($failures) $attributes $body"
    root = OptionalOperand()
    failures = Prop(_FAILURES, key="failure_propagation_mode")


class Include(ScriptOp):
    suffix = "include"
    syntax = "$callee failures($failures) ($handles) $attrs : $signature"
    callee = Prop(codecs.SYMBOL, key="target")
    failures = Prop(_FAILURES, key="failure_propagation_mode")
    handles = Operands()
    result_count = None


class Foreach(_WithBody):
    suffix = "foreach"
    syntax = "$target : $type(target) $arrow $body $attrs"
    target = Operand()


# Finding ops


class Match(Targeted):
    suffix = "structured.match"
    syntax = (
        "(?ops{$names}?)(? interface{$interface}?)(? attributes $op_attrs?)"
        "(? filter_result_type = $filter_result_type?)"
        "(? filter_operand_types = $filter_operand_types?) in $target $attrs : $signature"
    )
    names = optional(list_of(STRING), key="ops")
    interface = optional(_INTERFACES)
    op_attrs = optional(DICTIONARY)
    filter_result_type = optional(TYPE)
    filter_operand_types = optional(list_of(TYPE))


class Cast(Targeted):
    suffix = "cast"
    syntax = "$target $attrs : $type(target) to $type(result)"


class Annotate(Targeted):
    suffix = "annotate"
    syntax = "$target $label $attrs : $type(target)"
    label = Prop(STRING, key="name")
    result_count = 0


class SplitHandle(Targeted):
    suffix = "split_handle"
    overflow_result = optional(INT)
    pass_through_empty_handle = Prop(BOOL, True)
    fail_on_payload_too_small = Prop(BOOL, True)
    result_count = None


class MergeHandles(ScriptOp):
    suffix = "merge_handles"
    syntax = "(?deduplicate$deduplicate?) $handles $attrs : $type(handles, result)"
    deduplicate = Prop(FLAG, False, elide=True)
    handles = Operands()


class GetParentOp(Targeted):
    suffix = "get_parent_op"
    op_name = optional(STRING)
    nth_parent = Prop(INT, 1)
    isolated_from_above = Prop(FLAG, False, elide=True)
    allow_empty_results = Prop(FLAG, False, elide=True)
    deduplicate = Prop(FLAG, False, elide=True)


class GetProducerOfOperand(Targeted):
    suffix = "get_producer_of_operand"
    syntax = "$target[$operand_number] $attrs : $signature"
    operand_number = Prop(INT)


class GetConsumersOfResult(Targeted):
    suffix = "get_consumers_of_result"
    syntax = "$target[$result_number] $attrs : $signature"
    result_number = Prop(INT)


# Changing linalg ops


class Rewriting(Targeted):
    consumes = True


class TileUsingFor(Rewriting):
    suffix = "structured.tile_using_for"
    syntax = "$target tile_sizes $sizes(? interchange = $interchange?) $attrs : $signature"
    sizes = Prop(_SIZES, (), key="static_sizes")
    interchange = Prop(_SIZES, ())
    scalable_sizes = Prop(_SCALABLE, ())
    result_count = None


class TileUsingForall(Rewriting):
    suffix = "structured.tile_using_forall"
    syntax = (
        "$target(? num_threads $counts?)(? tile_sizes $sizes?)(?(mapping = $mapping)?)"
        " $attrs : $signature"
    )
    counts = Prop(_SIZES, (), key="static_num_threads")
    sizes = Prop(_SIZES, (), key="static_tile_sizes")
    mapping = optional(ANY)
    result_count = 2


class Fuse(Rewriting):
    suffix = "structured.fuse"
    syntax = (
        "$target(? interchange $interchange?)(? tile_sizes $sizes?)(? interchange $interchange?)"
        " $attrs : $signature"
    )
    sizes = Prop(_SIZES, (), key="static_tile_sizes")
    interchange = Prop(_SIZES, (), key="static_tile_interchange")
    use_forall = Prop(FLAG, False, elide=True)
    result_count = None


class FuseIntoContainingOp(Rewriting):
    suffix = "structured.fuse_into_containing_op"
    syntax = "$target into $container $attrs : $signature"
    container = Operand()
    result_count = 2


class Generalize(Rewriting):
    suffix = "structured.generalize"


class Interchange(Rewriting):
    suffix = "structured.interchange"
    syntax = "$target(? iterator_interchange = $order?) $attrs : $signature"
    order = Prop(_SIZES, (), key="iterator_interchange")


class Pack(Rewriting):
    suffix = "structured.pack"
    syntax = "$target packed_sizes = $sizes $attrs : $signature"
    sizes = Prop(_SIZES, (), key="static_packed_sizes")


class Pad(Rewriting):
    suffix = "structured.pad"
    syntax = (
        "$target(? pad_to_multiple_of $multiples?)"
        "(? use_prescribed_tensor_shapes$use_prescribed_tensor_shapes?) $attrs : $signature"
    )
    multiples = Prop(_SIZES, (), key="static_pad_to_multiple_of")
    loops = Prop(list_of(INT), (), key="padding_dimensions")
    nofold_flags = Prop(list_of(INT), ())
    copy_back_op = Prop(STRING, "bufferization.materialize_in_destination")
    use_prescribed_tensor_shapes = Prop(FLAG, False, elide=True)
    result_count = 3


class Vectorize(Rewriting):
    suffix = "structured.vectorize"
    syntax = "$target(? vector_sizes $sizes?) $attrs : $type(target)"
    sizes = Prop(_SIZES, (), key="static_vector_sizes")
    scalable_sizes = Prop(_SCALABLE, ())
    result_count = 0


class VectorizeChildren(Rewriting):
    suffix = "structured.vectorize_children_and_apply_patterns"


# Changing loops


class Unroll(Rewriting):
    suffix = "loop.unroll"
    syntax = "$target $attrs : $type(target)"
    factor = Prop(INT)
    result_count = 0


class Peel(Rewriting):
    suffix = "loop.peel"
    peel_front = Prop(BOOL, False)
    result_count = 2


# Running passes


class Cleanup(Targeted):
    """It runs one pass, and the handles stay valid."""

    syntax = "to $target $attrs : $type(target)"
    flag: ClassVar[str]
    result_count = 0


class ApplyCse(Cleanup):
    suffix, flag = "apply_cse", "--cse"


class ApplyDce(Cleanup):
    suffix, flag = "apply_dce", "--dce"


class ApplyLicm(Cleanup):
    suffix, flag = "apply_licm", "--loop-invariant-code-motion"


class ApplyPatterns(Cleanup):
    suffix, flag = "apply_patterns", "--canonicalize"
    syntax = "to $target $body $attrs : $type(target)"
    body = Body()
    apply_cse = Prop(FLAG, False, elide=True)


class Patterns(ScriptOp):
    """Each of these sets is among the rules of `--canonicalize`."""

    syntax = "$attrs"
    result_count = 0


class Canonicalization(Patterns):
    suffix = "apply_patterns.canonicalization"


class TilingCanonicalization(Patterns):
    suffix = "apply_patterns.linalg.tiling_canonicalization"


class LoopCanonicalization(Patterns):
    suffix = "apply_patterns.scf.for_loop_canonicalization"


class ApplyRegisteredPass(Rewriting):
    suffix = "apply_registered_pass"
    syntax = "$pass_name(? with options = $options?) to $target $attrs : $signature"
    pass_name = Prop(STRING)
    options = optional(DICTIONARY)
