#!/usr/bin/env bash
# Times every command at two sizes, and then the model and the camera beside their peers.
#   scripts/benchmark.sh [WORD...]    only the commands whose rows hold one of the words
set -euo pipefail
cd "$(dirname "$0")/.."

scripts/setup.sh punctuate punctuate-colony model-benchmark camera_benchmark python-package >&2
PATH=$PWD/build/bin:$PATH PYTHONPATH=$PWD/build/python /usr/bin/python3 -B \
  tests/benchmarks/commands/benchmark.py "$@"
if (($# == 0)); then
  build/bin/model-benchmark
  build/tests/bin/camera_benchmark
fi
