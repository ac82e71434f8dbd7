#!/usr/bin/env bash
# Checks formatting, and runs clang-tidy and shellcheck. Needs a configured build/.
# With --fix, it only rewrites the formatting.
set -euo pipefail
cd "$(dirname "$0")/.."

mapfile -t sources < <(find core tasks learner executor camera_service colony tests \
  -type f \( -name '*.h' -o -name '*.cc' -o -name '*.cpp' -o -name '*.ino' \) 2>/dev/null)
web=(npm --prefix learner/report --silent)
if [[ ! learner/report/node_modules -nt learner/report/package-lock.json ]]; then
  "${web[@]}" ci --ignore-scripts --no-audit --no-fund --loglevel error
fi
if [[ ${1:-} == --fix ]]; then
  "${web[@]}" run format
  exec clang-format-16 -i "${sources[@]}"
fi
clang-format-16 --dry-run --Werror "${sources[@]}"
shellcheck -x scripts/*.sh .ci/run deploy/slurm/* examples/*/*.sh deploy/bin/* deploy/*.bash tests/*/*.sh
"${web[@]}" run lint
flake8
# Installing the package generates the types of its messages.
cmake --build build --target python-package >/dev/null
mypy --config-file python/pyproject.toml --cache-dir build/mypy --no-error-summary python/punctuate \
  tests/benchmarks/commands tests/benchmarks/model tests/sanitizers tests/skips/check_skips.py tests/docs
MYPYPATH=python mypy --config-file python/pyproject.toml --cache-dir build/mypy --no-error-summary tests/faults
MYPYPATH=python mypy --config-file python/pyproject.toml --cache-dir build/mypy --no-error-summary \
  tests/benchmarks/fit tests/benchmarks/mujoco tests/benchmarks/rough examples/fit examples/dynamics

cmake --build build --target generated_code >/dev/null
# The release preset compiles in unity batches, so each library's headers are parsed once.
sed -n 's/^ *"file": "\(.*\)",\?$/\1/p' build/compile_commands.json | grep -v '/generated/' |
  xargs -d '\n' -P "$(nproc)" -n 1 clang-tidy-22 -p build --quiet --config-file=.clang-tidy \
    --extra-arg=-Wno-error 2> >(grep -v 'warnings\? generated' >&2)
echo "Lint passed."
