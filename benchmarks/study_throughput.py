"""How near `barkup study run` comes to the throughput that a slow server allows.

Run it as: python benchmarks/study_throughput.py
"""

import argparse
import subprocess
import sys
import tempfile
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parent.parent))

from tests.loopback import Loopback
from tests.study.kit import COMMAND, served, solver, write_study

ARMS = ("structured", "codes", "bare")
TARGET = 0.85


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tasks", type=int, default=64)
    parser.add_argument("--draws", type=int, default=20)
    parser.add_argument("--concurrency", type=int, default=32)
    parser.add_argument("--delay", type=float, default=0.25, help="the server's, in seconds")
    options = parser.parse_args()

    answered: list[float] = []
    with tempfile.TemporaryDirectory() as scratch:
        keys = f"draws = {options.draws}"
        folder = write_study(Path(scratch, "study"), keys, tasks=options.tasks, arms=ARMS)
        solve = solver(folder)

        def answer(request: object) -> object:
            answered.append(time.perf_counter())
            return solve(request)

        with Loopback(answer, delay=options.delay) as server:
            run = served(folder, Path(scratch, "run"), server, "--concurrency", options.concurrency)
            began = time.perf_counter()
            subprocess.run([*COMMAND, *map(str, run)], check=True, capture_output=True)
            whole = time.perf_counter() - began

    ideal = len(answered) * options.delay / options.concurrency
    spans = {
        "First request to last reply": max(answered) - min(answered) + options.delay,
        "The whole command": whole,
    }
    print(f"{len(answered):,} cells, {server.peak} at once, {1000 * options.delay:g} ms each.")
    print(f"The ideal is {ideal:.1f} s, and the target {TARGET:.0%} of its throughput.\n")
    print("| Span | Seconds | Share of the ideal |\n|---|---|---|")
    for name, seconds in spans.items():
        print(f"| {name} | {seconds:.1f} | {ideal / seconds:.0%} |")


if __name__ == "__main__":
    main()
