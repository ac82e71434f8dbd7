#!/usr/bin/env bash
# Builds everything with sanitizers, and runs the tests. Further arguments go to ctest.
#   scripts/sanitize.sh asan    AddressSanitizer, with leaks, and UndefinedBehaviorSanitizer
#   scripts/sanitize.sh tsan    ThreadSanitizer, on the tests of threaded code
set -euo pipefail
cd "$(dirname "$0")/.."

preset=${1:?name asan or tsan}
cmake --preset "$preset" --log-level=WARNING >/dev/null
cmake --build --preset "$preset" --parallel "$(nproc)"

# Into files, so that a report from a server that a test started is not lost with its output.
reports=$PWD/build-$preset/reports
rm -rf "$reports"
mkdir "$reports"
# One test preloads a library ahead of ASan's.
export ASAN_OPTIONS=log_path=$reports/asan:verify_asan_link_order=0
export UBSAN_OPTIONS=log_path=$reports/ubsan:print_stacktrace=1
export LSAN_OPTIONS=suppressions=$PWD/tests/sanitizers/leaks.txt:print_suppressions=0
export TSAN_OPTIONS=log_path=$reports/tsan:suppressions=$PWD/tests/sanitizers/races.txt:exitcode=0
status=0
ctest --preset "$preset" --parallel "$(nproc)" "${@:2}" || status=$?
if [[ $preset == tsan ]]; then
  python3 tests/sanitizers/our_races.py "$reports"
elif grep -rh '^SUMMARY\|runtime error' "$reports"; then
  echo "The reports are in $reports." >&2
  exit 1
fi
exit "$status"
