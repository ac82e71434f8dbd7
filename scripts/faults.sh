#!/usr/bin/env bash
# Runs one of the studies of docs/operations.md.
# Usage: scripts/faults.sh campaign|soak|journal|scaling [--help]
# With PUNCTUATE_BUILD set, it takes the programs from that build folder as they are.
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)
study=$root/tests/faults/${1:-}.py
if [[ ! -f $study ]]; then
  echo "Usage: scripts/faults.sh campaign|soak|journal|scaling [--help]" >&2
  exit 2
fi
[[ -n ${PUNCTUATE_BUILD:-} ]] || "$root/scripts/setup.sh" faults >&2
build=${PUNCTUATE_BUILD:-$root/build}
export PATH=$build/bin:$PATH:/usr/sbin:/sbin PYTHONPATH=$build/python GRPC_ENABLE_FORK_SUPPORT=0
exec "${PUNCTUATE_PYTHON:-/usr/bin/python3}" -B "$study" "${@:2}"
