#!/usr/bin/env bash
# Installs a build into a scratch prefix, moves that, and uses it. Usage: prefix_test.sh CMAKE BUILD
tests=$(realpath "$(dirname "$0")")
# shellcheck source=tests/install/checks.sh
. "$tests/checks.sh"

for component in common executor camera; do
  "$1" --install "$2" --prefix "$PWD/rig" --component $component >/dev/null
done
same "$(cd rig/bin && echo *)" 'punctuate-camera punctuate-executor punctuate-flash'

"$1" --install "$2" --prefix "$PWD/first" >/dev/null
prefix="$(pwd -P)/moved prefix"
mv first "$prefix"
"$tests/main_job.sh" "$prefix" --budget 5m --threads 1 --dashboard off

echo "== Only the colony links simavr, and nothing links GoogleTest"
for program in "$prefix"/bin/punctuate{,-camera,-colony,-executor}; do
  ldd "$program" | { grep -oE 'simavr|gtest|gmock' || true; } | sed "s/^/${program##*/} /"
done | sort -u >linked
same "$(<linked)" 'punctuate-colony simavr'

echo "== The colony takes nothing from the build folder"
rm "$prefix/bin/punctuate-camera"
refused 1 'listening on' "$prefix/bin/punctuate-colony" soak --episodes 1
rm -r "$prefix/share/punctuate/firmware"
refused 2 "$prefix/share/punctuate/firmware" "$prefix/bin/punctuate-colony"
