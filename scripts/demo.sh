#!/usr/bin/env bash
# Learns on a crane whose model is wrong. Then it runs the paper's Fitness Biasing experiment with a
# learner and a separate executor, and the paper's method and the default side by side on a damaged
# robot. Last, a network learns to push the box home. The robots are simulated. The executor's is
# slowed so that 200 hours take ten seconds and can be watched.
set -euo pipefail
cd "$(dirname "$0")/.."

scripts/setup.sh --only punctuate
PATH=$PWD/build/bin:$PWD/build/tools/bin:$PATH
mkdir -p runs
folder=$(mktemp -d runs/demo-XXXX)
trap 'jobs -p | xargs -r kill 2>/dev/null; wait' EXIT

# Waits for a server's log to say where it listens.
address_of() {
  local process=$1 log=$2
  until grep -soP 'listening on \K[0-9.:]+' "$log"; do
    if ! kill -0 "$process" 2>/dev/null; then
      cat "$log" >&2
      return 1
    fi
    sleep 0.1
  done
}

crane() {
  echo
  echo "\$ punctuate learn examples/rough.yaml --budget $1"
  punctuate learn examples/rough.yaml --budget "$1" --listen 0 --run "$folder/crane-$1.run" \
    2>"$folder/crane-$1.log" | sed -n '/^Estimated/,/^Robot time/p'
}
echo
echo "== A crane whose model has no delay, dead band or dry friction: with no robot time, and with 50 s"
crane 0s
crane 50s

scripts/setup.sh --only punctuate-executor >/dev/null
punctuate-executor examples/rigs/simulated.yaml --listen 0 --set simulated.speed=72000 \
  --set "journal=$folder/executor.journal" 2>"$folder/executor.log" &
robot=$(address_of $! "$folder/executor.log")

echo
echo "== The paper's Fitness Biasing, on a simulated robot at $robot"
punctuate learn examples/box_push_paper.yaml --robot "$robot" --listen 0 --run "$folder/paper.run" \
  >"$folder/paper.txt" 2>"$folder/paper.log" &
learner=$!
address=$(address_of $learner "$folder/paper.log")
if command -v grpcurl >/dev/null; then
  sleep 1
  echo "\$ grpcurl -plaintext $address punctuate.v1.Learner/GetStatus"
  grpcurl -plaintext "$address" punctuate.v1.Learner/GetStatus
fi
echo "\$ punctuate watch $address"
punctuate watch "$address"
wait $learner
cat "$folder/paper.txt"

echo
echo "== The paper's method and the default, on the same damaged robot and the same task"
compare() {
  local name=$1
  shift
  echo
  echo "\$ punctuate learn $* --gap damaged"
  punctuate learn "$@" --gap damaged --listen 0 --run "$folder/$name.run" 2>"$folder/$name.log" |
    sed -n '/^Estimated/,/^Robot time/p'
}
compare biasing examples/box_push_paper.yaml --set box_push.wall_clearance=0.25
compare adaptive examples/box_push.yaml --budget 20m

echo
echo "== A network that sees the camera's poses, on the same robot"
compare network examples/box_push_network.yaml --set controller.computing=10s
echo
echo "Its last episode on the robot, from above. The robot (R, along r) has pushed the box (#) from its start (.).
The goal is any corner (:)."
punctuate export "$folder/network.run" --table traces | awk -F, -f scripts/draw_episode.awk
punctuate report "$folder/network.run" -o "$folder/network.html"
echo
echo "To watch it move, open $folder/network.html and play the replay."
echo "The run files and logs are in $folder."
