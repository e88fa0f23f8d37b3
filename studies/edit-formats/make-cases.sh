#!/bin/sh
# Makes this study's tasks again, from a checkout of barkup. Run it in this folder.
set -e
{
  barkup seed documents/short --count 36 --seed 11 --no-faults
  barkup seed documents/editors --count 18 --seed 12 --no-faults
  barkup seed documents/long --count 18 --seed 13 --no-faults
} | gzip -n > cases.jsonl.gz
barkup seed ../../corpus/studies/development --count 12 --seed 6 --no-faults -o development.jsonl.gz
