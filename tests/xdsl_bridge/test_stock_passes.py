"""`--xdsl-NAME` gives what `xdsl-opt -p NAME` gives."""

import subprocess
import sys
from contextlib import suppress
from functools import reduce
from io import StringIO
from pathlib import Path

import pytest
from xdsl.parser import Parser
from xdsl.passes import PassPipeline
from xdsl.printer import Printer
from xdsl.transforms import get_all_passes
from xdsl.xdsl_opt_main import xDSLOptMain

import hloopt

pytestmark = pytest.mark.filterwarnings("ignore")

PROGRAMS = (Path(__file__).parent / "Inputs/stock_inputs.mlir").read_text().split("// -----")
OPTIONS = {
    "scf-parallel-loop-tiling": "parallel-loop-tile-sizes=2,4",
    "convert-scf-to-openmp": "collapse=1 schedule=dynamic chunk=2",
    "arith-add-fastmath": "flags=nnan,nsz",
    "approximate-math-with-bitcast": "exp=true",
    "convert-memref-to-ptr": "lower_func=true",
    "convert-ptr-to-x86": "arch=avx2",
    "convert-vector-to-x86": "arch=avx2",
    "x86-set-arch": "arch=avx2",
    "distribute-stencil": "slices=2,2 strategy=2d-grid",
    "stencil-unroll": "unroll-factor=2",
}
NOT_COMPARED = {
    "mlir-opt": "it runs another program",
    "function-persist-arg-names": "it reads the names of values, which hloopt does not keep",
}
MUST_ACT = """
    arith-add-fastmath canonicalize constant-fold-interp control-flow-hoist convert-arith-to-varith
    convert-linalg-to-loops convert-memref-to-ptr convert-ml-program-to-memref convert-scf-to-cf
    convert-scf-to-openmp convert-vector-to-ptr cse dce empty-tensor-to-alloc-tensor
    expand-math-to-polynomials function-constant-pinning gpu-map-parallel-loops licm
    lift-arith-to-linalg linalg-fuse-multiply-add linalg-generalize-named-ops lower-affine
    reconcile-unrealized-casts scf-for-loop-flatten scf-for-loop-range-folding scf-for-loop-unroll
    scf-parallel-loop-tiling
"""
"""The programs must give these something to do. Most other passes are for other dialects."""


def generic(module):
    Printer(text := StringIO(), print_generic_format=True).print_op(module)
    return text.getvalue()


@pytest.fixture(scope="module")
def tool():
    """`xdsl-opt`, and each program after hloopt's first step, as its own parser reads it."""
    main = xDSLOptMain(args=["--allow-unregistered-dialect"])
    texts = [hloopt.optimize(text, "--fast-math", "--mlir-print-op-generic") for text in PROGRAMS]
    return main, [Parser(main.ctx, text).parse_module() for text in texts]


@pytest.mark.parametrize("name", sorted(get_all_passes().keys() - NOT_COMPARED.keys()))
def test_a_pass_in_a_pipeline_gives_what_xdsl_opt_gives(tool, name):
    (main, modules), compared = tool, 0
    element = f"{name}{{{OPTIONS[name]}}}" if name in OPTIONS else name
    for program, original in zip(PROGRAMS, modules):
        module, expected = original.clone(), None
        with suppress(Exception):  # It does not apply, or leaves what is not valid MLIR.
            PassPipeline.parse_spec(main.available_passes, element).apply(main.ctx, module)
            if not module.is_structurally_equivalent(original):
                module.verify()
                expected = hloopt.optimize(shown(module), "--target=avx2")
        if expected is not None:
            pipeline = f"--pass-pipeline=fast-math,xdsl-{element},target{{name=avx2}}"
            assert hloopt.optimize(program, pipeline) == expected
            compared += 1
    assert compared or name not in MUST_ACT.split()


def shown(module):
    """The custom form leaves out the body of a named op; the generic one suits all the rest."""
    has_named = any(op.name in ("linalg.add", "linalg.fill") for op in module.walk())
    with suppress(hloopt.Error):
        return hloopt.optimize(str(module)) if has_named else generic(module)
    return None


@pytest.mark.parametrize(
    "names",
    [
        "arith-add-fastmath convert-linalg-to-loops lower-affine convert-scf-to-cf canonicalize",
        "lift-arith-to-linalg linalg-generalize-named-ops convert-memref-to-ptr cse",
    ],
)
def test_a_run_of_passes_prints_what_a_pipe_prints(names):
    steps = [f"--xdsl-{name}" for name in names.split()]
    for program in PROGRAMS[:4]:
        assert hloopt.optimize(program, *steps) == reduce(hloopt.optimize, steps, program)


def test_a_matmul_that_xdsl_built_is_a_matmul(tool):
    module = Parser(tool[0].ctx, PROGRAMS[3]).parse_module()
    assert hloopt.optimize(module) == hloopt.optimize(PROGRAMS[3])


def test_a_named_op_with_a_body_of_its_own_keeps_it():
    text = hloopt.optimize(PROGRAMS[4], "--mlir-print-op-generic").replace("mulf", "divf")
    assert "arith.divf" in hloopt.optimize(text, "--xdsl-cse")


def test_they_are_listed_described_and_suggested(cli):
    assert "--list-xdsl-passes" in cli("hloopt", "--help").stdout
    listed = cli("hloopt", "--list-xdsl-passes").stdout.split()
    assert listed == sorted(f"--xdsl-{name}" for name in get_all_passes())
    assert (
        "parallel-loop-tile-sizes" in cli("hloopt", "--xdsl-scf-parallel-loop-tiling", "-h").stdout
    )
    assert "did you mean '--xdsl-licm'" in cli("hloopt", "--xdsl-lcim").stderr


def test_help_imports_no_xdsl_and_our_own_passes_no_bridge():
    script = """if True:
        import sys
        from hloopt.cli.opt import command
        command.status_of(["--help"])
        assert "xdsl" not in sys.modules
        command.status_of(["--default-pass-pipeline", "--lowering", sys.argv[1]])
        assert "hloopt.core" in sys.modules and "hloopt.xdsl_bridge" not in sys.modules
    """
    program = Path(__file__).parent.parent.parent / "examples/mlp.mlir"
    done = subprocess.run([sys.executable, "-c", script, program], capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")


def test_xdsl_opt_reads_and_verifies_our_generic_form_of_what_it_has(tool):
    text = """func.func @f() attributes {no_inline} { return }
    llvm.mlir.global internal constant @g(1 : i32) : i32
    llvm.func @h(%p: !llvm.ptr) attributes {always_inline} {
      %0 = llvm.getelementptr %p[1] : (!llvm.ptr) -> !llvm.ptr, f32
      llvm.return
    }"""
    module = Parser(tool[0].ctx, hloopt.optimize(text, "--mlir-print-op-generic")).parse_module()
    module.verify()
    assert hloopt.optimize(generic(module)) == hloopt.optimize(text)
