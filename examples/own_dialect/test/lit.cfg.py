# ruff: noqa: F821 (lit defines `config`)
import os
import shlex

import lit.formats

project = os.path.dirname(os.path.dirname(os.path.abspath(__file__)))
plugins = shlex.join(
    [
        f"--load-dialect-plugin={project}/poly.py",
        f"--load-pass-plugin={project}/lower_poly.py",
        f"--bundle-path={project}/bundles",
    ]
)

config.name = "poly"
config.suffixes = [".mlir"]
config.test_format = lit.formats.ShTest()
config.environment = dict(os.environ)
# With the target pinned, the output is the same on every machine.
config.substitutions.append(("%poly-opt", f"hloopt {plugins} --target=avx2"))
