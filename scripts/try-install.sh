#!/usr/bin/env bash
# Builds a clone of the last commit, and tries its packages and its `cmake --install` in a new Debian
# that sees neither the clone nor this checkout. It needs root, and Debian's debootstrap, lintian and
# systemd-container, and micromamba for MuJoCo.
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)
work=$(mktemp -d -p /var/tmp)
trap 'rm -rf --one-file-system "$work"' EXIT
cd "$work"

git clone --quiet "file://$root" clone
clone/scripts/package.sh
lintian --fail-on error,warning clone/build/debian/*.changes
cmake --install clone/build --prefix "$work/prefix" >/dev/null
mkdir packages
mv clone/build/debian/*.deb packages
micromamba create -q -y -p "$work/python" -c conda-forge grpcio protobuf pip 'mujoco-python>=3.12'
python/bin/pip install --quiet --no-deps clone/build/debian/*.whl
mv clone/tests/install checks
rm -rf clone

debootstrap --variant=minbase bookworm debian >/dev/null
container() {
  systemd-nspawn --quiet --directory debian --register=no --keep-unit --console=pipe \
    --bind-ro "$work/packages:/packages" --bind-ro "$work/checks:/checks" \
    --setenv DEBIAN_FRONTEND=noninteractive "$@" </dev/null
}
add() { container sh -c "apt-get install -y --no-install-recommends $*" >/dev/null; }
as_user() { container --private-network --user tester "$@"; }
container useradd --create-home tester

echo "==== Beside the colony, with only the packages' dependencies"
add '/packages/punctuate-common_* /packages/punctuate-executor_*'
as_user punctuate-executor --version
add '/packages/punctuate-camera_*'
as_user punctuate-camera --version
test ! -e debian/usr/bin/punctuate

echo "==== All the packages"
add '/packages/*'
as_user /checks/main_job.sh /usr
as_user --bind-ro "$work/python" /checks/python_job.sh /usr "$work/python/bin/python3"

echo "==== Under systemd"
add systemd udev sqlite3
container --private-network /checks/devices.sh
journal() { container journalctl --quiet "$@"; }
if ! container --private-network --boot systemd.run=/checks/services.sh; then
  journal --lines 100 --unit 'punctuate-*' --unit kernel-command-line
  exit 1
fi
journal --output cat --identifier services.sh

echo "==== The clone's own installation, with the packages gone"
container dpkg --purge punctuate-{colony,camera,executor,learner,common} >/dev/null
test ! -e debian/usr/share/punctuate
container --bind-ro "$work/prefix:/usr/local" sh -ec 'userdel punctuate; systemd-sysusers
  systemd-analyze verify punctuate-executor.service; rm /etc/udev/rules.d/*; /checks/devices.sh'
mv prefix debian/home/tester/.local
as_user /checks/main_job.sh /home/tester/.local
echo "The packages and the clone's installation both work."
