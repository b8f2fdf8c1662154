#!/usr/bin/env bash
# Lower the program with the bundle, compile it, and run it on a tensor of ones.
set -euo pipefail
cd "$(dirname "$0")"

hloopt-run --load-dialect-plugin=poly.py --load-pass-plugin=lower_poly.py --bundle-path bundles \
  --poly-to-linalg program.mlir --print
