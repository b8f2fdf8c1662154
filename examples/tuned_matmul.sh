#!/usr/bin/env bash
# A matrix product with a schedule of its own, timed beside the default. Edit the schedule and rerun.
set -euo pipefail
cd "$(dirname "$0")"

echo "== default"
hloopt-run --transform-drop-schedule tuned_matmul.mlir --seed 1 -n 100
echo "== scheduled"
hloopt-run tuned_matmul.mlir --seed 1 -n 100
