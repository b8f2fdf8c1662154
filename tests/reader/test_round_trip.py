"""Printing loses nothing, in any form, and MLIR agrees about what the text means."""

import random
import re
from pathlib import Path

import pytest
from random_programs import random_program

from hloopt.analysis.verify import verify
from hloopt.core import attributes, types
from hloopt.core.nodes import OP_CLASSES, Block, Region
from hloopt.dialects import stand_in
from hloopt.dialects.builtin import Module
from hloopt.errors import Error
from hloopt.formats.text import read, write

CORPUS = {path.stem: path.read_text() for path in sorted(Path(__file__).parent.glob("corpus/*"))}


def printed(text, **options):
    verify(module := read(text))
    return write(module, **options)


def as_mlir_sees(text, generic=False):
    mlir = pytest.importorskip("jax._src.interpreters.mlir")
    with mlir.make_ir_context() as context:
        context.allow_unregistered_dialects = True
        printed = mlir.ir.Module.parse(text).operation.get_asm(print_generic_op_form=generic)
    return re.sub(r"(weights|__elided__)_\d+", r"\1", printed)  # JAX's context may have seen them.


def assert_every_form_agrees(text):
    generic = printed(text, generic=True)
    for options in ({}, {"generic": True}, {"debug_info": True}):
        once = printed(text, **options)
        assert printed(once, **options) == once
        assert printed(once, generic=True) == generic


def test_the_corpus_has_every_op():
    seen = {op.name for text in CORPUS.values() for op in read(text).descendants()}
    dialects = ("stablehlo", "chlo", "sdy", "check", "func")
    assert {name for name in OP_CLASSES if name.partition(".")[0] in dialects} <= seen


@pytest.mark.parametrize("name", CORPUS)
def test_every_form_agrees(name):
    assert_every_form_agrees(CORPUS[name])


@pytest.mark.parametrize("name", [name for name in CORPUS if name != "beyond_jaxlib"])
def test_mlir_reads_what_we_print_as_the_same_module(name):
    if name == "newer_jaxlib" and pytest.importorskip("jax").__version_info__ < (0, 12, 1):
        pytest.skip("another run has the JAX that writes these")
    expected = as_mlir_sees(text := CORPUS[name])
    assert as_mlir_sees(printed(text, generic=True)) == expected
    for form in (text, expected, as_mlir_sees(text, generic=True)):
        assert as_mlir_sees(printed(form)) == expected


@pytest.mark.parametrize("seed", range(30))
def test_random_programs(seed):
    assert_every_form_agrees(random_program(seed))


@pytest.mark.parametrize("seed", range(10))
def test_line_breaks_and_comments_change_nothing(seed):
    rng = random.Random(seed)
    text = printed(random_program(seed))
    gaps = [" "] * 12 + ["\n", "\n  ", " // a comment with %0 and }\n", "\r\n\t"]
    assert printed(re.sub(r"\s+", lambda _: rng.choice(gaps), text)) == text
    assert printed(text.replace("\n", " ")) == text


class Inventor:
    """Makes modules of unknown ops, with any attributes, regions and bits."""

    ELEMENTS = (
        *(type_ for name, type_ in types.FLOATS.items() if name not in ("f80", "f128")),
        *(types.integer(bits, sign) for bits in (1, 2, 4, 8, 24, 64) for sign in ("i", "ui")),
    )

    def __init__(self, seed):
        self.rng = random.Random(seed)

    def some(self, make, most=3):
        return [make() for _ in range(self.rng.randint(0, most))]

    def text(self):
        return "".join(self.rng.choices('ab.%{}"\\\n\0\3é\udcff>', k=self.rng.randint(1, 6)))

    def type(self):
        shape = self.some(lambda: self.rng.choice([0, 1, 2, 11]))
        return types.tensor(shape, self.rng.choice(self.ELEMENTS))

    def constant(self):
        type_ = self.type()
        bits, width, count = types.bit_width(type_), types.byte_width(type_), 1
        for size in types.shape_of(type_):
            count *= size
        words = [self.rng.getrandbits(bits).to_bytes(width, "little") for _ in range(count)]
        return attributes.dense_from_bytes(b"".join(words), type_)

    def attribute(self):
        makers = [
            self.type,
            self.constant,
            lambda: attributes.string(self.text()),
            lambda: attributes.symbol_ref(self.text()),
            lambda: attributes.float_from_bits(self.rng.getrandbits(64), types.f64),
            lambda: attributes.array(self.some(self.attribute, 2)),
            lambda: attributes.dictionary(self.entries()),
        ]
        return self.rng.choice(makers)()

    def entries(self):
        return dict(self.some(lambda: (self.text(), self.attribute()), 2))

    def fill(self, block, visible, depth):
        visible = [*visible, *block.args]
        for _ in range(self.rng.randint(0, 4)):
            args = self.rng.choices(visible, k=self.rng.randint(0, 3)) if visible else []
            op = stand_in("my.op").raw(args, self.some(self.type), self.entries(), self.entries())
            blocks = self.some(lambda: Block(self.some(self.type)), depth)
            op.set_regions(Region(self.fill(inner, visible, depth - 1)) for inner in blocks)
            visible += block.append(op).results
        return block


def structure(module):
    """What a module holds, without the help of the printer."""
    numbers, found = {}, []
    for op in module.descendants():
        inner = [value for region in op.regions for value in region.entry.args]
        numbers.update({value: len(numbers) + i for i, value in enumerate((*op.results, *inner))})
        defined = [value.type for value in (*op.results, *inner)]
        found.append(([numbers[v] for v in op.args], defined, op.properties, op.attributes))
    return found


@pytest.mark.parametrize("seed", range(40))
def test_random_modules_are_read_back_exactly(seed):
    module = Module.empty()
    Inventor(seed).fill(module.block, [], depth=2)
    assert structure(read(write(module))) == structure(module)


def test_resources_of_one_name_in_two_modules_stay_apart():
    def text(digits):
        op = '"my.op"() {all = [dense_resource<w> : tensor<1xi8>]} : () -> ()'
        return op + '{-# dialect_resources: {builtin: {w: "0x01000000' + digits + '"}} #-}'

    first, second = read(text("AA")), read(text("BB"))
    assert 'w: "0x01000000AA"' in write(first)
    assert 'w: "0x01000000BB"' in write(second)


def test_sample_files(shared):
    for path in [*shared.glob("forms/*gpt2*.mlir"), *shared.glob("forms/mlp*.mlir")]:
        assert as_mlir_sees(printed(path.read_text())) == as_mlir_sees(path.read_text())
    for path in shared.glob("stablehlo-suite/ops/*.mlir"):
        for part in path.read_text().split("// -----"):
            assert printed(once := printed(part)) == once


def test_a_default_that_the_custom_form_spells_out():
    fields = 'is_mutable, sym_name = "count", type = tensor<i64>'
    assert_every_form_agrees(f'"ml_program.global"() <{{{fields}}}> : () -> ()')


def with_one_type_changed(op):
    """Modules of this op alone, each with another type for one operand or result."""
    operands, results = [x.type for x in op.args], [x.type for x in op.results]
    for at, old in enumerate(both := operands + results):
        element = types.i32 if types.element_of(old) is types.i64 else types.i64
        changed = [*both[:at], types.with_element(old, element), *both[at + 1 :]]
        module, source = Module.empty(), stand_in("test.source")
        values = module.block.append(source.build([], types=changed[: len(operands)])).results
        module.block.append(op.copy_with(values, changed[len(operands) :]))
        yield write(module, generic=True)


@pytest.mark.parametrize("name", CORPUS)
def test_a_type_that_the_custom_form_leaves_out_is_verified(name):
    ops = {op.name: op for op in read(CORPUS[name]).descendants()}
    for op in [op for op in ops.values() if not (op.regions or op.terminator)]:
        for text in with_one_type_changed(op):
            try:
                printed(text, generic=True)
            except Error:
                continue
            assert_every_form_agrees(text)


@pytest.mark.parametrize(
    "op",
    [
        '"llvm.add"(%x, %x) <{overflowFlags = -1 : i32}>',
        '"llvm.call_intrinsic"(%x, %x) <{intrin = "llvm.smax", op_bundle_sizes = array<i32>,'
        " operandSegmentSizes = array<i32: 0, 2>}>",
    ],
)
def test_what_the_custom_form_cannot_say_stays_generic(op):
    assert_every_form_agrees(f"func.func @f(%x: i64) {{ %0 = {op} : (i64, i64) -> i64 return }}")
