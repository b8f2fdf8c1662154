"""Our ops answer xDSL's protocol."""

import dataclasses
import inspect
import re
import textwrap
from importlib import import_module
from io import StringIO
from pathlib import Path

import pytest
from xdsl import ir, traits
from xdsl.dialects import builtin
from xdsl.parser import Parser
from xdsl.printer import Printer
from xdsl.utils.exceptions import VerifyException

import hloopt
from hloopt.core.attributes import unit
from hloopt.core.nodes import OP_CLASSES, WRITES, Block, Op, Region, Value
from hloopt.dialects import arith, dialect_names
from hloopt.driver.execute import PassFailure, load
from hloopt.formats.text import write

for dialect in dialect_names():
    import_module(f"hloopt.dialects.{dialect}")
KINDS = {name: kind for name, kind in OP_CLASSES.items() if kind.__module__.startswith("hloopt.")}
PACKAGE = Path(hloopt.__file__).parent

PRIVATE = {
    ir.Operation: "_operands _operand_uses _successors _successor_uses _next_op _prev_op",
    ir.Block: "_args _first_op _last_op _next_block _prev_block _name _attach_op",
    ir.Region: "_first_block _last_block _attach_block",
    ir.OpResult: "_type _name",
    ir.Use: "_operation _index _prev_use _next_use",
    Parser: "_resume_from _parse_optional_operand_without_type",
}
"""What we rely on of xDSL's that is not public. After an upgrade, read how it uses each."""

PROGRAM = """
func.func private @double(%x: i32) -> i32 {
  %two = arith.constant 2 : i32
  %y = arith.muli %x, %two : i32 loc("a.py":1:2)
  return %y : i32
}
func.func @main(%x: i32, %m: memref<i32>) -> i32 {
  %a = arith.addi %x, %x : i32
  %b = arith.addi %a, %x : i32
  %c = call @double(%b) : (i32) -> i32
  %d = memref.load %m[] : memref<i32>
  %e = arith.divsi %c, %d : i32
  memref.store %e, %m[] : memref<i32>
  return %e : i32
}"""


@pytest.mark.parametrize("kind", PRIVATE, ids=lambda kind: kind.__name__)
def test_xdsl_has_the_private_fields_that_we_rely_on_and_no_others(kind):
    listed = set(PRIVATE[kind].split())
    fields = set()
    if dataclasses.is_dataclass(kind) and kind is not Parser:
        fields = {field.name for field in dataclasses.fields(kind) if field.name[0] == "_"}
    assert fields <= listed
    assert [name for name in listed - fields if not inspect.isfunction(getattr(kind, name))] == []


def test_that_list_is_whole():
    theirs = {name for kind in PRIVATE for name in dir(kind) if re.match("_[a-z]", name)}
    files = [*PACKAGE.glob("core/*.py"), *PACKAGE.glob("xdsl_*/*.py")]
    used = {name for path in files for name in re.findall(r"\b_[a-z]\w+", path.read_text())}
    assert (used & theirs) - set(" ".join(PRIVATE.values()).split()) == set()


@pytest.mark.parametrize("name", sorted(KINDS))
def test_every_class_conforms(name):
    kind = KINDS[name]
    if kind.defined:
        facts = {
            traits.IsTerminator: kind.terminator,
            traits.IsolatedFromAbove: kind.isolated,
            traits.Commutative: kind.commutative,
            traits.ConstantLike: kind.is_constant,
            traits.NoTerminator: kind.ends_with == (),
            traits.SymbolOpInterface: "sym_name" in kind.property_fields,
        }
        assert {trait: kind.has_trait(trait) for trait in facts} == facts
    assert not kind.has_trait(traits.Pure) or (kind.raw((), ()).effects, kind.may_trap) == (
        0,
        False,
    )
    ours = {name for base in kind.__mro__[: kind.__mro__.index(Op)] for name in vars(base)}
    assert {name for name in ours & set(dir(ir.Operation)) if name[0] != "_"} <= {"name"}
    op = kind.create(result_types=[builtin.i32], attributes={"note": builtin.StringAttr("a")})
    twin = op.clone()
    assert type(twin) is kind and twin.is_structurally_equivalent(op)
    assert str(twin) == f'%0 = "{name}"() {{note = "a"}} : () -> i32'


def samples():
    for path in sorted((Path(__file__).parent.parent / "filecheck/dialects").rglob("*.mlir")):
        for part in path.read_text().split("// -----"):
            if "expected-error" not in part:
                try:
                    yield load(part)
                except hloopt.Error:
                    continue


def test_the_ops_of_every_dialects_tests_verify_clone_print_and_tell_their_effects():
    seen = set()
    for module in samples():
        module.verify()
        assert write(module.clone(), debug_info=True) == write(module, debug_info=True)
        Printer(text := StringIO()).print_op(module)
        assert write(load(text.getvalue())) == write(module) or "dense_resource" in text.getvalue()
        for op in module.walk():
            seen.add(op.name)
            op.verify(verify_nested_ops=False)
            assert not (op.effects and traits.is_side_effect_free(op)), op.name
            assert not (op.effects & WRITES and traits.only_has_effect(op, READ)), op.name
    assert len(seen) > 200


READ = traits.MemoryEffectKind.READ


def test_interfaces_give_answers():
    module = load(PROGRAM)
    ops = {op.name: op for op in module.walk()}
    double = traits.SymbolTable.lookup_symbol(
        ops["func.call"], ops["func.call"].properties["callee"]
    )
    assert double.get_trait(traits.CallableOpInterface).get_result_types(double) == (builtin.i32,)
    two = traits.ConstantLike.get_constant_value(ops["arith.constant"].result)
    assert two == builtin.IntegerAttr(2, 32)
    assert traits.only_has_effect(ops["memref.load"], READ)
    assert traits.get_effects(ops["func.call"]) is None
    assert traits.is_side_effect_free(ops["arith.divsi"])
    assert not traits.is_speculatable(ops["arith.divsi"])
    assert str(ops["arith.muli"].location) == 'loc("a.py":1:2)'
    assert all(
        isinstance(node, Region | Block) for node in (double.body.clone(), double.clone().block)
    )
    argument = double.block.insert_arg(builtin.i64, 0)
    assert isinstance(argument, Value)
    with pytest.raises(VerifyException, match="differ from its signature"):
        module.verify()


def test_a_write_outside_a_pass_reaches_that_op_alone_or_raises():
    module = load(PROGRAM)
    parsed = module.find(arith.AddI)[0]
    built = arith.AddI.build(*parsed.args)
    for op in (parsed, built, parsed.copy({})):
        for entries in op.attributes, op.properties:
            with pytest.raises(TypeError, match="set_attribute"):
                entries["mark"] = builtin.UnitAttr()
    assert "mark" not in write(module) + hloopt.optimize(PROGRAM, "--canonicalize")


def test_a_new_dictionary_outside_a_pass_reaches_that_op_alone():
    module = load(PROGRAM)
    write(module)
    op = module.find(arith.AddI)[0]
    module.block.last.attributes = op.attributes = {"mark": unit}
    op.attributes["more"] = unit
    assert (write(module).count("mark"), write(module).count("more")) == (2, 1)
    module.find(arith.Constant)[0].properties = {}
    with pytest.raises(VerifyException, match="value"):
        module.verify()


@pytest.fixture
def run_pass(tmp_path, monkeypatch):
    """What the body of a `run` makes of the program."""

    def run(body, *steps):
        header = '# /// pass\n# summary = "A test."\n# ///\n'
        imports = """
            from xdsl.builder import Builder, ImplicitBuilder
            from xdsl.dialects import arith, builtin, func, scf, test
            from xdsl.ir import Block, Region
            from xdsl.pattern_rewriter import *
            from xdsl.rewriter import InsertPoint, Rewriter
            from xdsl.traits import SymbolTable
            from xdsl.transforms.common_subexpression_elimination import cse
            from xdsl.transforms.dead_code_elimination import region_dce
            def run(module):
                first, second = [op for op in module.walk() if op.name == "arith.addi"]
                x = first.operands[0]
        """
        body = textwrap.indent(textwrap.dedent(body) + "\nreturn True", "    ")
        (tmp_path / "edit.py").write_text(header + textwrap.dedent(imports) + body)
        monkeypatch.setenv("HLOOPT_BUNDLE_PATH", str(tmp_path))
        return hloopt.optimize(PROGRAM, "--edit", *steps)

    return run


@pytest.mark.parametrize(
    ("body", "old", "new"),
    [
        ('first.attributes["mark"] = builtin.UnitAttr()', "%x, %x", "%x, %x {mark}"),
        ('first.attributes = {"n": builtin.FloatAttr(1, 32)}', "%x, %x", "%x, %x {n = 1.0 : f32}"),
        ('first.set_attribute("s", builtin.StringAttr("t"))', "%x, %x", '%x, %x {s = "t"}'),
        (
            'next(op for op in module.walk() if op.is_constant).properties["value"] = '
            "builtin.IntegerAttr(3, 32)",
            "constant 2",
            "constant 3",
        ),
        ("second.operands[1] = first.results[0]", "%a, %x", "%a, %a"),
        ("Rewriter.replace_op(first, arith.SubiOp(x, x))", "addi %x", "subi %x"),
        (
            """
            new = Builder(InsertPoint.before(first)).insert(arith.SubiOp(x, x))
            first.replace(new.results)
            assert len(module.descendants()) == len(list(module.walk())) - 1
            module.verify()""",
            "addi %x",
            "subi %x",
        ),
        (
            "first.replace(first.parent.insert(arith.SubiOp(x, x), second).results)",
            "addi %x",
            "subi %x",
        ),
        (
            """
            body = Block()
            Rewriter.insert_op(scope := scf.ExecuteRegionOp(first.results.types, Region(body)),
                               InsertPoint.before(first))
            first.result.replace_all_uses_with(scope.results[0])
            body.add_ops([first.unlink(), scf.YieldOp(first)])
            assert first in module.descendants()""",
            "%a = arith.addi %x, %x : i32",
            "%a = scf.execute_region -> i32 { %i = arith.addi %x, %x : i32 scf.yield %i : i32 }",
        ),
        (
            """
            class Swap(RewritePattern):
                def match_and_rewrite(self, op, rewriter):
                    if op.name == "arith.addi":
                        rewriter.replace(op, arith.XOrIOp(*op.operands))
            PatternRewriteWalker(Swap()).rewrite_module(module)""",
            "addi",
            "xori",
        ),
        (
            """
            second.operands[0] = Builder(InsertPoint.after(first)).insert(first.clone()).result
            Builder(InsertPoint.after(first)).insert(second.clone()).operands[0] = x
            cse(module)
            region_dce(module.body)""",
            "",
            "",
        ),
        (
            'SymbolTable.insert_or_update(module, func.FuncOp.external("f", [builtin.f32], []))',
            "return %e : i32\n}",
            "return %e : i32\n}\nfunc.func private @f(f32)",
        ),
    ],
)
def test_what_a_pass_does_in_xdsls_way_is_taken_in(run_pass, body, old, new):
    expected = PROGRAM.replace(old, new)
    assert run_pass(body) == hloopt.optimize(expected)
    assert run_pass(body, "--cleanup") == hloopt.optimize(expected, "--cleanup")


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("Rewriter.replace_op(first, arith.SubiOp.create(result_types=[x.type]))", "'arith.subi'"),
        ("first.attributes['a'] = 'text'", "'text' is not an attribute"),
        ("first.parent.insert(arith.SubiOp(x, x), first).form", "'arith.subi' is xDSL's own op"),
    ],
)
def test_what_cannot_be_taken_in_is_named(run_pass, body, message):
    with pytest.raises(PassFailure, match=message):
        run_pass(body)
