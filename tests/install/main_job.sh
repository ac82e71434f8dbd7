#!/usr/bin/env bash
# Uses the Punctuate that is installed under a prefix, as its users would.
# Usage: main_job.sh PREFIX [options of `punctuate resume`]
# shellcheck source=tests/install/checks.sh
. "$(dirname "$0")/checks.sh"
prefix=$1
shift
PATH=$prefix/bin:$PATH
examples=$prefix/share/punctuate/examples

echo "== Each program names the same build"
build=$(punctuate --version)
echo "$build"
for program in punctuate-{camera,colony,executor}; do
  same "$($program --version)" "$program ${build#* }"
done

echo "== Learning through an executor, and a report"
punctuate-executor "$examples/rigs/simulated.yaml" --listen 0 2>executor.log &
robot=$(address_in executor.log)
learn=(punctuate-keep-learning "$examples/box_push.yaml" first.run --robot "$robot" --listen 0)
refused 2 'resume has no --seed' "${learn[@]}" --seed=2
"${learn[@]}" --json "$@" | tee first.json
grep -qP '"champion":"[01]{64}"' first.json
same "$("${learn[@]}" --json)" "$(<first.json)"
punctuate report first.run -o report.html
grep -qF "$(grep -oP '"champion":"\K[01]+' first.json)" report.html

echo "== The studies find their experiments, and the manual its examples"
for study in "$examples"/studies/*.yaml; do punctuate study "$study" --check; done
test -f "$prefix/share/doc/punctuate/docs/../examples/rigs/camera.yaml"
test -f "$prefix/share/doc/punctuate/docs/../proto/punctuate/v1/learner.proto"

echo "== The virtual colony"
punctuate-colony soak --episodes 1 --set box_push.episode_time=5s | grep -P '^scored +1 '
punctuate-virtual-lab --serve 0 2>lab.log &
robot=$(address_in lab.log)
punctuate evaluate "$examples/colony.yaml" --on robot --robot "$robot" --episodes 1 --json \
  --set box_push.episode_time=5s --controller "$(printf '%064d' 0)" | grep -P '"steps":"?50\b'

echo "== Completion"
offered() {
  # shellcheck source=deploy/completion.bash
  . "$prefix/share/bash-completion/completions/$1"
  COMP_WORDS=("$@") COMP_CWORD=$(($# - 1))
  "$(complete -p "$1" | grep -oP -- '-F \K\S+')" "$1"
  echo "${COMPREPLY[*]}"
}
same "$(offered punctuate re)" 'resume report'
same "$(offered punctuate learn --json --str)" --strategy
same "$(offered punctuate resume --str)" ''
same "$(offered punctuate evaluate box_push.yaml --on '')" 'model robot'
same "$(offered punctuate report -o '')" ''
same "$(offered punctuate-camera ca)" calibrate
same "$(offered punctuate-executor --br)" --bring-up
same "$(offered punctuate-colony --folder inject soak --epi)" --episodes
same "$(offered punctuate-colony soak --fol)" --folder
