"""Loading large JSON and YAML, making one edit and saving it, beside json and PyYAML.

Run it as: python benchmarks/data_speed.py
"""

import argparse
import json
import random
import resource
import subprocess
import sys
import tempfile
import time
import timeit
from collections.abc import Iterator
from pathlib import Path

import yaml

import barkup

WORDS = "the pump valve must be closed before water runs through its return pipe at low speed"
PATCH = [{"op": "set-attribute", "id": "p1", "key": "title", "value": "reviewed"}]


def pieces(suffix: str, size: float) -> Iterator[str]:
    dice, number = random.Random(0), 0
    yield '{"parts": [\n' if suffix == ".json" else "parts:\n"
    while size > 0:
        number += 1
        part = {
            "id": f"p{number}",
            "title": " ".join(dice.choices(WORDS.split(), k=8)),
            "stock": dice.randrange(1000),
            "tags": dice.sample(WORDS.split(), 2),
            "size": {"width": dice.randrange(10**4) / 10, "unit": "mm"},
        }
        if suffix == ".json":
            piece = ",\n" * (number > 1) + json.dumps(part, indent=2)
        else:
            piece = yaml.dump([part], Dumper=yaml.CSafeDumper, sort_keys=False)
        yield piece
        size -= len(piece)
    yield "\n]}\n" * (suffix == ".json")


def with_barkup(path: Path) -> bytes:
    return barkup.dump_bytes(barkup.load(path).apply(PATCH).document)


def with_library(path: Path) -> bytes:
    is_json, data = path.suffix == ".json", path.read_bytes()
    value = json.loads(data) if is_json else yaml.load(data, yaml.CSafeLoader)
    value["parts"][0]["title"] = "reviewed"
    return (json.dumps(value) if is_json else yaml.dump(value, Dumper=yaml.CSafeDumper)).encode()


TOOLS = {"barkup": with_barkup, "library": with_library}


def work(tool: str, path: Path) -> None:
    """Prints CPU seconds, which other work on the machine disturbs least, and peak megabytes."""
    TOOLS[tool](path.with_stem("tiny"))  # Imports are not what is being timed.
    began = time.process_time()
    saved = TOOLS[tool](path)
    seconds = time.process_time() - began
    assert b"reviewed" in saved
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    print(json.dumps([seconds, peak / (1e6 if sys.platform == "darwin" else 1e3)]))


def measure(tool: str, path: Path, repeats: int) -> list[float]:
    """The quickest of several runs, each in a process of its own."""
    command = [sys.executable, __file__, "--work", tool, str(path)]
    return min(json.loads(subprocess.check_output(command)) for _ in range(repeats))


def loaded_edit(suffix: str, size: float) -> float:
    format = "json-data" if suffix == ".json" else "yaml"
    document = barkup.loads("".join(pieces(suffix, size)), format=format)

    def edit_and_undo() -> None:
        result = document.apply(PATCH)
        assert result.document.apply(result.inverse).ok

    return min(timeit.repeat(edit_and_undo, timer=time.process_time, number=20, repeat=3))


def span_cost(size: float, patch: list[dict[str, str]]) -> float:
    """Give the time to find one element's span after a patch, over the time to load the file."""
    text, loads, searches = "".join(pieces(".json", size)), [], []
    for _ in range(3):
        began = time.process_time()
        document = barkup.loads(text, format="json-data")
        loads.append(time.process_time() - began)
        document = document.apply(patch).document if patch else document
        began = time.process_time()
        assert document.format.spans(document)["p9"]
        searches.append(time.process_time() - began)
    return min(searches) / min(loads)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--megabytes", type=float, nargs="+", default=[1, 10])
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--work", nargs=2, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.work:
        return work(options.work[0], Path(options.work[1]))

    print("The targets are 8 times json, twice PyYAML in C, and at 10 MB 40 times the file's size.")
    print("Peak memory is that of the whole process, Python included.\n")
    print("| File | MB | Seconds per MB | Times the library | Peak MB | Times the file |")
    print("|---" * 6 + "|")
    with tempfile.TemporaryDirectory() as scratch:
        for path in Path(scratch, "large.json"), Path(scratch, "large.yaml"):
            path.with_stem("tiny").write_text("".join(pieces(path.suffix, 1)))
            for size in options.megabytes:
                with path.open("w") as file:
                    file.writelines(pieces(path.suffix, size * 1e6))
                (ours, peak), (theirs, _) = (measure(t, path, options.repeats) for t in TOOLS)
                print(
                    f"| {path.suffix} | {size:g} | {ours / size:.3f} | {ours / theirs:.1f} "
                    f"| {peak:.0f} | {peak / size:.0f} |"
                )
    print("\nOne edit and its inverse on a loaded 1 MB file, over the same at 10 KB:")
    for suffix in ".json", ".yaml":
        print(f"{suffix}: {loaded_edit(suffix, 1e6) / loaded_edit(suffix, 1e4):.1f}")
    as_read, after_edit = span_cost(1e6, []), span_cost(1e6, PATCH)
    print(f"\nA span in 1 MB of JSON, over a load: {as_read:.2f}; after an edit: {after_edit:.2f}")
    return None


if __name__ == "__main__":
    main()
