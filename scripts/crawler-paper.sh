#!/usr/bin/env bash
# Repeats Dittrich et al.'s experiments on a simulated crawler: the long run, and the three pairings
# of reference individuals. It takes about two minutes. Flags, such as --set crawler.body_seed=7, go to
# every run. docs/crawler.md says what it shows.
set -euo pipefail
cd "$(dirname "$0")/.."

PATH=$PWD/build/bin:$PATH
mkdir -p runs
folder=$(mktemp -d runs/crawler-XXXX)
flags=(examples/crawler_paper.yaml --listen 0 --set crawler.body_seed=1001 "$@")

# Runs the paper's GP with a seed for so many tournaments. Prints the true fitness and the champion.
evolve() {
  local name=$folder/$1
  punctuate learn "${flags[@]}" --seed "$2" --set "generations=$3" --json --run "$name.run" \
    >"$name.json" 2>"$name.log" || { cat "$name.log" >&2 && exit 1; }
  LC_ALL=C printf '%.2f %s\n' "$(grep -oP '"true_fitness":\K[^,}]+' "$name.json")" \
    "$(grep -oP '"champion":"\K[^"]+' "$name.json")"
}

# The paper's measureFit, for its usual two hours.
compare() {
  local name=$1
  echo
  echo "== $name"
  punctuate landscape "${flags[@]}" --budget 2h --controller "$2" --controller "$3" \
    --run "$folder/$name.run" 2>"$folder/$name.log" | grep -v '^Figures'
}

# The best champion of three long runs is very good, and the others are good. One of five
# tournaments is poor.
for seed in 1 2 3; do evolve "long-run-$seed" "$seed" 500; done >"$folder/champions"
poor=$(evolve short-run 4 5)
mapfile -t ranked < <(LC_ALL=C sort -gr "$folder/champions")
echo "True fitness: very good ${ranked[0]%% *}, good ${ranked[1]%% *} and ${ranked[2]%% *}, poor ${poor%% *}"
compare very-good-and-good "${ranked[0]#* }" "${ranked[1]#* }"
compare good-and-poor "${ranked[1]#* }" "${poor#* }"
compare good-and-good "${ranked[1]#* }" "${ranked[2]#* }"

punctuate report "$folder"/{long-run-1,very-good-and-good,good-and-poor,good-and-good}.run \
  -o "$folder/figures.html"
echo "The counterparts of the paper's Figures 3 to 8 are in $folder/figures.html."
