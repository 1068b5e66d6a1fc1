#!/usr/bin/env bash
# The recipe of the shipped policy: demonstrations, then two rounds in which the policy drives and the expert labels.
#
#     ./saga exec benchmarks/regenerate.sh DIR
#
# It writes DIR/3.safetensors, and resumes when run again.
set -euo pipefail
out=${1:?name a folder for episodes and checkpoints}
export OMP_NUM_THREADS=1

train() {
  [ -f "$out/$1.safetensors" ] || saga train --out "$out/$1.safetensors" "${@:2}"
}

saga collect --out "$out/expert" --scenes 55
train 1 "$out/expert" --steps 5000

saga collect --out "$out/round1" --seed 100 --scenes 35 --policy "$out/1.safetensors"
train 2 "$out/expert" "$out/round1" --steps 7000 --from "$out/1.safetensors" --learning-rate 0.0015

# Words and clicks give the same heat on whole things, but not on parts and furniture.
round2=(saga collect --out "$out/round2" --policy "$out/2.safetensors")
"${round2[@]}" --seed 200 --scenes 20 --language 1 --task sweep_snack step_onto_stair close_drawer walk_to_table
"${round2[@]}" --seed 220 --scenes 20 --language 1 --task sweep_snack
"${round2[@]}" --seed 300 --scenes 35
train 3 "$out/expert" "$out/round1" "$out/round2" --steps 10000 --from "$out/2.safetensors" --learning-rate 0.0012
