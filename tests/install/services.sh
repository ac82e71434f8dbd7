#!/usr/bin/env bash
# Runs the installed units under systemd. It changes /etc, so it is for scripts/try-install.sh's
# container only.
[[ $0 == /checks/* ]] || { echo "Run scripts/try-install.sh instead" >&2 && exit 2; }
# shellcheck source=tests/install/checks.sh
. "$(dirname "$0")/checks.sh"
examples=/usr/share/punctuate/examples
learner=punctuate-learner@first
run=/var/lib/punctuate/runs/first.run
property() { systemctl show --value --property "$2" "$1"; }
is() { [[ $(property "$1" "$2") == "$3" ]]; }
logged() { journalctl --unit "$1" | grep -F -- "$2" >/dev/null; }
has_episodes() {
  local count
  count=$(punctuate export $run --table episodes --format jsonl 2>/dev/null | wc -l) &&
    ((count >= $1))
}
outcome() { grep -oP '"(champion|estimated_fitness|robot_episodes|robot_minutes)":[^,}]+'; }

echo "== Installing has started nothing, and systemd accepts the units"
for unit in punctuate-{camera,executor} $learner; do
  same "$(property "$unit" ActiveState) $(property "$unit" UnitFileState)" 'inactive disabled'
  same "$(systemd-analyze verify "$unit.service" 2>&1)" ''
  systemd-analyze security --threshold=20 "$unit" | tail -n 1
done

echo "== A run outlives a killed learner, a killed executor, and an executor that comes late"
install -D -m 644 $examples/box_push.yaml /etc/punctuate/first.yaml
install -m 644 $examples/rigs/simulated.yaml /etc/punctuate/rig.yaml
echo 'OPTIONS=--set simulated.speed=50' >/etc/punctuate/executor.env
echo 'OPTIONS=--robot 7421 --budget 20m' >/etc/punctuate/first.env
systemctl enable --now punctuate-executor $learner
await has_episodes 2
grep -P '^Seccomp:\t2' "/proc/$(property $learner MainPID)/status"
same "$(stat -c %U "/proc/$(property $learner MainPID)")" punctuate
refused 1 Read-only nsenter --mount --target "$(property $learner MainPID)" \
  touch /var/lib/punctuate/executor/stray
systemctl kill --signal KILL $learner
await is $learner NRestarts 1
await has_episodes 5
systemctl kill --signal KILL punctuate-executor
await is punctuate-executor NRestarts 1
await has_episodes 8
systemctl stop $learner punctuate-executor
systemctl start $learner
await logged $learner 'no executor answers'
systemctl start punctuate-executor

echo "== An upgrade leaves it running, and a live run can be copied and drawn"
await has_episodes 10
punctuate pause
processes=$(property $learner MainPID; property punctuate-executor MainPID)
dpkg --install /packages/punctuate-{common,executor,learner}_*.deb >/dev/null
same "$(property $learner MainPID; property punctuate-executor MainPID)" "$processes"
install -d -o tester /tmp/backup
usermod -aG punctuate tester
runuser -u tester -- sqlite3 -readonly $run "VACUUM INTO '/tmp/backup/first.run'"
runuser -u tester -- sqlite3 -readonly /var/lib/punctuate/executor/executor-7421.journal \
  "VACUUM INTO '/tmp/backup/executor-7421.journal'"
runuser -u tester -- punctuate report $run -o /tmp/backup/first.html
systemctl daemon-reload
systemctl try-restart 'punctuate-*'

echo "== It ends as an undisturbed run does, as does its restored backup, and stays ended"
await is $learner ActiveState inactive
punctuate learn /etc/punctuate/first.yaml --budget 20m --json 2>/dev/null | outcome | tee expected
same "$(punctuate resume $run --json | outcome)" "$(<expected)"
install -o punctuate -g punctuate /tmp/backup/first.run $run
systemctl start $learner
await is $learner ActiveState inactive
same "$(punctuate resume $run --json | outcome)" "$(<expected)"
echo 'OPTIONS=--robot 7421' >/etc/punctuate/first.env
systemctl start $learner
await logged $learner 'already finished'
await is $learner ActiveState inactive

echo "== Bad input is not tried again"
echo 'budgit: 2h' >/etc/punctuate/typo.yaml
systemctl start punctuate-learner@typo
await is punctuate-learner@typo ActiveState failed
await logged punctuate-learner@typo budgit
same "$(property punctuate-learner@typo NRestarts)" 0

echo "== The confined camera service and executor drive the virtual colony, over TLS"
systemctl stop punctuate-executor
colony=/run/colony
mkdir /run/systemd/system/punctuate-.service.d
printf '[Service]\nReadWritePaths=%s\n' $colony >/run/systemd/system/punctuate-.service.d/colony.conf
systemctl daemon-reload
systemd-run --unit colony --uid punctuate --property RuntimeDirectory=colony \
  punctuate-colony --folder $colony --set real_time=false --set frame_rate=10
await logged colony 'Colony ready'
cp $colony/*.yaml /etc/punctuate
punctuate keys lab --machine colony
cp -r lab/colony /etc/punctuate/keys
chown -R punctuate: /etc/punctuate/keys
echo 'OPTIONS=--source /dev/punctuate/camera' >/etc/punctuate/camera.env
systemctl start punctuate-camera
await is punctuate-camera ActiveState failed
await logged punctuate-camera 'plug the camera in'
echo "OPTIONS=--tls /etc/punctuate/keys --set colony=$colony" >/etc/punctuate/camera.env
echo 'OPTIONS=--tls /etc/punctuate/keys' >/etc/punctuate/executor.env
systemctl start punctuate-camera
await logged punctuate-camera 'listening on'
systemctl start punctuate-executor
await logged punctuate-executor '(arduino robot) listening on'
punctuate evaluate $examples/colony.yaml --on robot --robot 7421 --tls lab --episodes 1 --json \
  --set box_push.episode_time=5s --controller "$(printf '%064d' 0)" | grep -P '"steps":"?50\b'
systemctl disable --now punctuate-executor punctuate-camera $learner
