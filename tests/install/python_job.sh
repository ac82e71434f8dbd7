#!/usr/bin/env bash
# Uses an installed learner with the installed Python package. Usage: python_job.sh PREFIX PYTHON
# shellcheck source=tests/install/checks.sh
. "$(dirname "$0")/checks.sh"
PATH=$1/bin:$PATH
examples=$1/share/punctuate/examples
python=$2
quick=(--set controller.computing=1s --listen 0)

echo "== Learning on a NumPy model"
"$python" "$examples/dynamics/crane.py" --listen 0 2>crane.log &
punctuate learn "$examples/dynamics/crane.yaml" --robot "$(address_in crane.log)" --budget 15s \
  "${quick[@]}" | grep -P 'commands act 1\d\d ms late'

echo "== A MuJoCo body: a fit of logs, a gait, and the fitted file"
bridge=("$python" -m punctuate.mujoco "$examples/mujoco/crab.urdf" --goal forward)
echo 'task: crab' >crab.yaml
"${bridge[@]}" --log crab.csv --seconds 20
"${bridge[@]}" --stand-in --listen 0 2>crab.log &
crab=$(address_in crab.log)
punctuate fit crab.yaml crab.csv --model "$crab" --run fit.run | grep -P 'commands act \d\d ms late'
punctuate learn crab.yaml --robot "$crab" --from fit.run --budget 8s "${quick[@]}" --run crab.run |
  grep -F '2 episodes'
"${bridge[@]}" --write fitted.xml --from crab.run
grep -qF 'commands.delay' fitted.xml
