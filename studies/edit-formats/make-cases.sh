#!/bin/sh
# Makes this study's tasks again, from a checkout of barkup. Run it in this folder.
set -e
from=../../corpus/studies
barkup seed $from/everyday --count 48 --seed 5 -o cases.jsonl.gz
barkup seed $from/development --count 12 --seed 6 -o development.jsonl.gz
