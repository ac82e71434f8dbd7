#!/usr/bin/env bash
# Fits the models of examples/fit/ to recorded logs, and prints the tables of docs/results.md.
#   scripts/fit-logs.sh FOLDER [--servo-model FILE] [--seed N]    the errors on held-out logs
#   scripts/fit-logs.sh --speed FOLDER [--servo-model FILE]       beside SciPy
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)

table=recorded
if [[ ${1:-} == --speed ]]; then
  table=speed
  shift
fi
"$root/scripts/setup.sh" punctuate python-package >&2
PATH=$root/build/bin:$PATH PYTHONPATH=$root/build/python \
  exec /usr/bin/python3 -B "$root/tests/benchmarks/fit/$table.py" "$@"
