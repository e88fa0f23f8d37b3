"""Loading a large XML file, making one edit and saving it, beside lxml's parse and write.

Run it as: python benchmarks/xml_speed.py
"""

import argparse
import json
import random
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path

from lxml import etree

import barkup

WORDS = "the pump valve must be closed before water runs through its return pipe at low speed"
PATCH = [{"op": "set-attribute", "id": "s1", "key": "status", "value": "reviewed"}]


def prose(dice: random.Random, number: int) -> str:
    def words(count: int) -> str:
        return " ".join(dice.choices(WORDS.split(), k=count))

    paragraphs = "".join(
        f"    <para>{words(14)} <emphasis>{words(2)}</emphasis> &amp;\n      {words(12)}.</para>\n"
        for _ in range(4)
    )
    return f'  <section id="s{number}">\n    <title>{words(4)}</title>\n{paragraphs}  </section>\n'


def records(dice: random.Random, number: int) -> str:
    fields = "".join(
        f'    <{name} unit="mm">{dice.randrange(10**6)}</{name}>\n'
        for name in ("width", "height", "depth")
    )
    return f'  <part id="s{number}" batch="{dice.randrange(10**6)}">\n{fields}  </part>\n'


def pieces(shape: Callable[[random.Random, int], str], size: float) -> Iterator[str]:
    dice, number = random.Random(0), 0
    yield '<?xml version="1.0" encoding="UTF-8"?>\n<book>\n'
    while size > 0:
        number += 1
        yield (piece := shape(dice, number))
        size -= len(piece)
    yield "</book>\n"


def with_barkup(path: Path) -> bytes:
    return barkup.dump_bytes(barkup.load(path).apply(PATCH).document)


def with_lxml(path: Path) -> bytes:
    tree = etree.parse(path)
    tree.find("*").set("status", "reviewed")
    return etree.tostring(tree)


TOOLS = {"barkup": with_barkup, "lxml": with_lxml}


def work(tool: str, path: Path) -> None:
    """Prints CPU seconds, which other work on the machine disturbs least, and peak megabytes."""
    TOOLS[tool](path.with_name("tiny.xml"))  # Imports are not what is being timed.
    began = time.process_time()
    saved = TOOLS[tool](path)
    seconds = time.process_time() - began
    assert b'status="reviewed"' in saved
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    print(json.dumps([seconds, peak / (1e6 if sys.platform == "darwin" else 1e3)]))


def measure(tool: str, path: Path, repeats: int) -> list[float]:
    """The quickest of several runs, each in a process of its own."""
    command = [sys.executable, __file__, "--work", tool, str(path)]
    return min(json.loads(subprocess.check_output(command)) for _ in range(repeats))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--megabytes", type=float, nargs="+", default=[1, 3, 10])
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--work", nargs=2, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.work:
        return work(options.work[0], Path(options.work[1]))

    print("At 10 MB, the targets are 15 times lxml and 40 times the file's size in memory.")
    print("Peak memory is that of the whole process, Python included.\n")
    print("| File | MB | Seconds | Seconds per MB | lxml | Times lxml | Peak MB | Times the file |")
    print("|---" * 8 + "|")
    with tempfile.TemporaryDirectory() as scratch:
        path = Path(scratch, "large.xml")
        path.with_name("tiny.xml").write_text("".join(pieces(prose, 1)))
        for shape in (prose, records):
            for size in options.megabytes:
                with path.open("w") as file:
                    file.writelines(pieces(shape, size * 1e6))
                (ours, peak), (theirs, _) = (measure(t, path, options.repeats) for t in TOOLS)
                print(
                    f"| {shape.__name__} | {size:g} | {ours:.2f} | {ours / size:.3f} "
                    f"| {theirs:.3f} | {ours / theirs:.1f} | {peak:.0f} | {peak / size:.0f} |"
                )
    return None


if __name__ == "__main__":
    main()
