#!/usr/bin/env bash
# The recipe of the shipped policy: demonstrations, then rounds in which the policy drives and the expert labels.
#
#     ./saga exec benchmarks/regenerate.sh DIR
#
# It writes DIR/spot.safetensors, and resumes when run again.
set -euo pipefail
out=${1:?name a folder for episodes and checkpoints}
export OMP_NUM_THREADS=1

train() {
  [ -f "$out/$1.safetensors" ] || saga train "$out"/round* "${@:2}" --out "$out/$1.safetensors"
}

saga collect --out "$out/round0" --scenes 100
train 0 --steps 3000

round1=(saga collect --out "$out/round1" --policy "$out/0.safetensors")
"${round1[@]}" --seed 100 --scenes 45
# Words and clicks give the same heat on whole things, but not on parts and furniture.
"${round1[@]}" --seed 150 --scenes 16 --language 1 --task sweep_snack close_drawer wipe_table step_onto_stair
train 1 --steps 5000 --batch-size 384 --from "$out/0.safetensors" --learning-rate 0.0025

round2=(saga collect --out "$out/round2" --policy "$out/1.safetensors")
"${round2[@]}" --seed 200 --scenes 35
"${round2[@]}" --seed 250 --scenes 25 --task shelf_pick_place table_pick_place
"${round2[@]}" --seed 300 --scenes 12 --language 1 --task sweep_snack shelf_pick_place
train 2 --steps 9000 --batch-size 384 --from "$out/1.safetensors" --learning-rate 0.002

# Walking gives few episodes for each scene, so it gets more scenes, and this round counts twice.
saga collect --out "$out/round3" --seed 400 --scenes 70 --task walk_to_table
round3=(saga collect --out "$out/round3" --policy "$out/2.safetensors")
"${round3[@]}" --seed 500 --scenes 40 --task walk_to_table step_onto_stair
"${round3[@]}" --seed 600 --scenes 20 --task push_basket shelf_pick_place sweep_snack close_drawer
train spot "$out/round3" --steps 3000 --batch-size 384 --from "$out/2.safetensors" --learning-rate 0.001
