"""How long `barkup apply` takes on a small file, beside importing its command-line library.

    python benchmarks/startup.py [--runs N]

Times are the CPU time of a whole process, the median of several runs taken in turn.
The exit status is 1 if the target is missed.
"""

import argparse
import json
import os
import resource
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

TARGET = 2
DOCUMENTS = Path(__file__).parent.parent / "corpus" / "documents"
BASELINE = 'python -c "import typer"'


def commands(folder: Path) -> dict[str, list[str | Path]]:
    root = json.loads((DOCUMENTS / "brochure.json").read_bytes())
    patch = json.dumps([{"op": "set-attribute", "id": root["id"], "key": "title", "value": "New"}])
    (folder / "patch.json").write_text(patch)
    (folder / "reply.txt").write_text(f"Here is the patch:\n```json\n{patch}\n```\n")
    barkup = Path(sys.executable).with_name("barkup")

    def apply(document: str, patch: str) -> list[str | Path]:
        return [barkup, "apply", DOCUMENTS / document, folder / patch, "--grammar", "page"]

    return {
        BASELINE: [sys.executable, "-c", "import typer"],
        "barkup apply: tree JSON, a patch": apply("brochure.json", "patch.json"),
        "barkup apply: markup, a patch": apply("brochure.html", "patch.json"),
        "barkup apply: tree JSON, a reply with prose": apply("brochure.json", "reply.txt"),
    }


def cpu_seconds(command: list[str | Path], folder: Path) -> float:
    # An installed package has its bytecode. A checkout may not, so all sides get one cache.
    environment = os.environ | {"PYTHONPYCACHEPREFIX": str(folder), "PYTHONDONTWRITEBYTECODE": ""}
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    subprocess.run(command, env=environment, capture_output=True, check=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--runs", type=int, default=31)
    runs = parser.parse_args().runs
    with tempfile.TemporaryDirectory() as name:
        jobs = commands(Path(name))
        _, *rounds = [
            {label: cpu_seconds(command, Path(name)) for label, command in jobs.items()}
            for _ in range(runs + 1)
        ]
    times = {label: statistics.median(each[label] for each in rounds) for label in jobs}

    print(f"| Command | Milliseconds | Ratio | At most {TARGET} |\n|---|---:|---:|---|")
    ratios = {label: seconds / times[BASELINE] for label, seconds in times.items()}
    for label, ratio in ratios.items():
        verdict = "" if label == BASELINE else "yes" if ratio <= TARGET else "NO"
        print(f"| {label} | {times[label] * 1000:.1f} | {ratio:.2f} | {verdict} |")
    return 0 if max(ratios.values()) <= TARGET else 1


if __name__ == "__main__":
    sys.exit(main())
