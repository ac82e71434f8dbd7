#!/usr/bin/env bash
# Builds the Debian packages and the Python wheel of this checkout into build/debian/.
set -euo pipefail
cd "$(dirname "$0")/.."

scripts/setup.sh --package punctuate punctuate-colony
# With the commit's time before its name, apt can tell which of two builds is the newer.
built=$(build/bin/punctuate --version)
time=$(TZ=UTC git log -1 --format=%cd --date=format-local:%Y%m%d%H%M%S)
version=${built#* }
version=${version/+/+$time.}

rm -rf build/debian
mkdir -p build/debian/source
cp -r deploy/debian build/debian/source
cat >build/debian/source/debian/changelog <<END
punctuate ($version) bookworm; urgency=medium

  * See /usr/share/doc/punctuate/CHANGELOG.md.

 -- $(sed -n 's/^Maintainer: //p' deploy/debian/control)  $(git log -1 --format=%cD)
END
(cd build/debian/source && dpkg-buildpackage --build=binary --no-sign)
/usr/bin/python3 -m pip wheel --quiet --no-deps --no-build-isolation -w build/debian ./python
ls build/debian/*.{deb,whl}
