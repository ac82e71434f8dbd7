#!/usr/bin/env bash
# Repeats Dittrich et al.'s experiments on a simulated crawler: the long run, and the three pairings
# of reference individuals. It takes about a minute. Flags, such as --set crawler.body_seed=7, go to
# every run. docs/references.md says what it shows.
set -euo pipefail
cd "$(dirname "$0")/.."

PATH=$PWD/build/bin:$PATH
mkdir -p runs
folder=$(mktemp -d runs/crawler-XXXX)
flags=(examples/crawler_paper.yaml --listen 0 --set crawler.body_seed=1001 "$@")

# Runs the paper's GP with a seed for so many tournaments, and prints its champion.
evolve() {
  local name=$1 seed=$2 tournaments=$3
  punctuate learn "${flags[@]}" --seed "$seed" --set "generations=$tournaments" --json \
    --run "$folder/$name.run" >"$folder/$name.json" 2>"$folder/$name.log" ||
    { cat "$folder/$name.log" >&2 && return 1; }
  echo "$name: true fitness $(grep -oP '"true_fitness":\K-?[0-9]+(\.[0-9]{1,2})?' "$folder/$name.json")" >&2
  grep -oP '"champion":"\K[^"]+' "$folder/$name.json"
}

# The paper's measureFit, for its usual two hours.
compare() {
  local name=$1
  echo
  echo "== $name"
  punctuate landscape "${flags[@]}" --budget 2h --controller "$2" --controller "$3" \
    --run "$folder/$name.run" 2>"$folder/$name.log" | grep -v '^Figures'
}

very_good=$(evolve long-run 1 500)
good=$(evolve good 2 150)
also_good=$(evolve also-good 3 150)
poor=$(evolve poor 4 5)
compare very-good-and-good "$very_good" "$good"
compare good-and-poor "$good" "$poor"
compare good-and-good "$good" "$also_good"

punctuate report "$folder"/{long-run,very-good-and-good,good-and-poor,good-and-good}.run \
  -o "$folder/figures.html"
echo "The counterparts of the paper's Figures 3 to 8 are in $folder/figures.html."
