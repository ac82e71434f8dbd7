#!/usr/bin/env bash
# Fuzzes our parsers with libFuzzer, under ASan and UBSan. Needs clang-22 and libclang-rt-22-dev.
#   scripts/fuzz.sh [SECONDS_EACH [PARSER...]]
# The corpus is kept in build-fuzz/corpus, and a failing input is written to build-fuzz.
set -euo pipefail
cd "$(dirname "$0")/.."

seconds=${1:-60}
parsers=("${@:2}")
if ((${#parsers[@]} == 0)); then parsers=(frames programs controllers yaml); fi
cmake --preset fuzz --log-level=WARNING >/dev/null
cmake --build build-fuzz --parallel "$(nproc)" --target fuzzer
cd build-fuzz
for parser in "${parsers[@]}"; do
  mkdir -p "corpus/$parser"
  echo "Fuzzing $parser"
  PARSER=$parser bin/fuzzer "corpus/$parser" -max_total_time="$seconds" -timeout=10 -verbosity=0 \
    -print_final_stats=1 -print_funcs=0 -artifact_prefix="$parser-"
done
