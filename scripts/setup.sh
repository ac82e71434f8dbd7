#!/usr/bin/env bash
# Installs any missing Debian packages, and builds into build/.
#   scripts/setup.sh                    the programs and the firmware
#   scripts/setup.sh --only TARGET...   some of those
#   scripts/setup.sh --package TARGET... the same, with the tools that make Debian packages
#   scripts/setup.sh TARGET...          any targets, with the packages for the tests ("all" is everything)
set -euo pipefail
cd "$(dirname "$0")/.."

tests=ON last='$'
case ${1:---only} in
  --only) tests=OFF last='/^\[package\]/' ;;
  --package) tests=OFF last='/^\[test\]/' ;;
esac
if [[ $tests == OFF ]]; then set -- "${@:2}"; fi
missing=()
while read -r package; do
  if [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) != installed ]]; then
    missing+=("$package")
  fi
done < <(sed -n "1,${last}p" scripts/packages.txt | grep '^[a-z]')

# For the lint. Debian's npm conflicts with the other builds of Node.js, which bring their own.
if [[ $tests == ON ]] && ! command -v npm >/dev/null; then missing+=(npm); fi

if ((${#missing[@]} > 0)); then
  as_root=(env DEBIAN_FRONTEND=noninteractive)
  if ((EUID != 0)); then as_root=(sudo "${as_root[@]}"); fi
  "${as_root[@]}" apt-get update
  "${as_root[@]}" apt-get install -y --no-install-recommends "${missing[@]}"
fi

# grpcurl is not in Debian 12. The demo and a few tests use it if it can be had from conda-forge.
if ! command -v grpcurl >/dev/null && [[ ! -x build/tools/bin/grpcurl ]] &&
  command -v micromamba >/dev/null; then
  micromamba create -q -y -p "$PWD/build/tools" -c conda-forge grpcurl ||
    echo "Could not install grpcurl; going on without it." >&2
fi

# Nor are Gymnasium and MuJoCo 3, which the tests of their bridges need.
if [[ $tests == ON ]] && ! build/gym/bin/python3 -c 'import gymnasium, mujoco' 2>/dev/null &&
  command -v micromamba >/dev/null; then
  micromamba create -q -y -p "$PWD/build/gym" -c conda-forge gymnasium grpcio protobuf \
    'mujoco-python>=3.12' || echo "Could not install Gymnasium and MuJoCo; going on without them." >&2
fi

# A build that has the tests keeps them.
if [[ $tests == ON || ! -f build/build.ninja ]]; then
  cmake --preset release -DPUNCTUATE_TESTS=$tests --log-level=WARNING >/dev/null
fi
cmake --build build --parallel "$(nproc)" --target "${@:-all}"
