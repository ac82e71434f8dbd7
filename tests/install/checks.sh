# shellcheck shell=bash
# What the checks of an installation share. Each runs in a scratch folder.
set -Eeuo pipefail
trap 'echo "Failed at ${BASH_SOURCE[0]}:$LINENO: $BASH_COMMAND" >&2' ERR
scratch=$(mktemp -d)
finish() {
  for job in $(jobs -p); do kill "$job" 2>/dev/null || true; done
  wait
  rm -rf "$scratch"
}
trap finish EXIT
cd "$scratch"

await() {
  local deadline=$((SECONDS + 120))
  until "$@"; do
    ((SECONDS < deadline)) || { echo "Gave up waiting for: $*" >&2 && return 1; }
    sleep 0.1
  done
}

address_in() { await grep -soP 'listening on \K[0-9.:]+' "$1"; }

same() { [[ $1 == "$2" ]] || { echo "Got '$1', and not '$2'" >&2 && return 1; }; }

# refused STATUS TEXT COMMAND...
refused() {
  local status=0
  "${@:3}" 2>refusal.log || status=$?
  same "$status" "$1"
  grep -F -- "$2" refusal.log
}
