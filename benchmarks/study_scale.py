"""The time and memory that resuming a large run takes, and reporting on it.

Run it as: python benchmarks/study_scale.py
"""

import argparse
import json
import math
import os
import subprocess
import sys
import tempfile
import time
from itertools import cycle
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parent.parent))

from tests.study.kit import COMMAND, ECHO, ORACLE

ARMS = ["structured", "bare"]
MODELS = ["--model", ORACLE, "--model", ECHO]
LEFT_TO_RUN = 8
# A journal that is only parsed: the least that a resume or a report could cost.
PARSE = "import json, sys\nfor line in open(sys.argv[1]): json.loads(line)"


def measure(*command: object) -> tuple[float, float]:
    """Seconds, and peak megabytes."""
    began = time.perf_counter()
    process = subprocess.Popen(list(map(str, command)), stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"This failed: {command}")
    return time.perf_counter() - began, usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)


def write_study(folder: Path, tasks: int, draws: int) -> None:
    """Tasks repeat under new names, since generating so many would take longer than the rest."""
    seeded = folder / "seeded.jsonl"
    shape = ["--grammar", "page", "--size", "12-20", "--count", min(tasks, 1000)]
    measure(*COMMAND[:-1], "seed", *shape, "-o", seeded)
    rows = cycle(map(json.loads, seeded.read_text().splitlines()))
    with (folder / "cases.jsonl").open("w") as file:
        for number, row in zip(range(tasks), rows, strict=False):
            request = f"{row['instruction']} (Ticket {number}.)"
            print(json.dumps({**row, "id": f"t{number}", "instruction": request}), file=file)
    (folder / "study.toml").write_text(
        f'grammar = "page"\narms = {ARMS}\ndraws = {draws}\ncases = "cases.jsonl"\n'
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cells", type=int, default=100_000)
    parser.add_argument("--tasks", type=int, default=25_000, help="draws make up the rest")
    options = parser.parse_args()
    a_draw = options.tasks * len(ARMS) * 2
    draws = math.ceil(options.cells / a_draw)

    with tempfile.TemporaryDirectory() as scratch:
        folder, out = Path(scratch), Path(scratch, "run")
        write_study(folder, options.tasks, draws)
        run = [*COMMAND, "run", folder, *MODELS, "--out", out]
        report = [*COMMAND, "report", out]
        steps = {
            "Run all but the last cells": [*run, "--limit", a_draw * draws - LEFT_TO_RUN],
            "Parse the journal, no more": [sys.executable, "-c", PARSE, out / "journal.jsonl"],
            "Resume": run,
            "Report": report,
            "Report as JSON": [*report, "--json"],
            "Report as HTML": [*report, "--html", folder / "report.html"],
        }
        measured = {name: measure(*command) for name, command in steps.items()}
        size = (out / "journal.jsonl").stat().st_size / 1e6

    floor, _ = measured["Parse the journal, no more"]
    print(f"\n{a_draw * draws:,} cells of {options.tasks:,} tasks, in a journal of {size:.0f} MB.")
    print("At 100,000 cells, the target for a resume or a report is 30 s and 1,000 MB.\n")
    print("| Step | Seconds | Times the parse | Peak MB |\n|---|---|---|---|")
    for name, (seconds, megabytes) in measured.items():
        print(f"| {name} | {seconds:.1f} | {seconds / floor:.1f} | {megabytes:.0f} |")


if __name__ == "__main__":
    main()
