#!/bin/bash
# Makes this study's cases again, from a checkout of barkup. Run it in this folder.
set -e -o pipefail
from=../../corpus/studies
{
  barkup seed $from/everyday --matrix visible.toml --count 54 --seed 1
  barkup seed $from/ruled --matrix hidden.toml --count 16 --seed 2
} | gzip -n >cases.jsonl.gz
{
  barkup seed $from/development --matrix visible.toml --count 8 --seed 3
  barkup seed $from/development-ruled --matrix hidden.toml --count 3 --seed 4
} | gzip -n >development.jsonl.gz
