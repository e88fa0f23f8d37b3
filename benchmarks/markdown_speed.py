"""Markdown against markdown-it-py's parse of the same text: `python benchmarks/markdown_speed.py`.

It prints ratios from one run, and exits with 1 if one is past its bound.
"""

import resource
import sys
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

from markdown_it import MarkdownIt

import barkup

MANUAL = "\n".join(
    p.read_text("utf-8") for p in sorted(Path(__file__).parents[1].glob("docs/**/*.md"))
)
SHAPES = {
    "the manual": ("", MANUAL, "\nThe last needle.\n"),
    "one list": ("", "- An item with a few words and [a link](/to/a/page) in it\n", "- needle\n"),
    "one table": (
        "| Name | Meaning |\n|---|---|\n",
        "| `a-name` | What that name means, in a sentence of some length. |\n",
        "| a | needle |\n",
    ),
}


def text_of(shape: str, megabytes: int) -> bytes:
    start, middle, end = (part.encode() for part in SHAPES[shape])
    return start + middle * (megabytes * 10**6 // len(middle)) + end


def seconds(work: Callable[[], object], rounds: int = 1) -> float:
    times = []
    for _ in range(rounds):
        start = time.process_time()
        work()
        times.append(time.process_time() - start)
    return min(times)


def edited(document: barkup.Document) -> barkup.Document:
    node = document.root
    while node.children[-1].id:
        node = node.children[-1]
    result = document.apply(
        [{"op": "replace-text", "id": node.id, "find": "needle", "with": "*a*"}]
    )
    assert result.inverse
    return result.document


def measure(shape: str, megabytes: int) -> tuple[float, float, float]:
    """Seconds a megabyte, peak memory over the file's size, and seconds for a loaded edit."""
    data = text_of(shape, megabytes)
    edited(barkup.loads("needle", format="markdown"))
    before, start = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss, time.process_time()
    document = barkup.loads(data, format="markdown")
    barkup.dump_bytes(edited(document))
    whole = time.process_time() - start
    grown = (resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - before) * 1024
    return whole / len(data), grown / len(data), seconds(lambda: edited(document), 5)


def in_new_process(shape: str, megabytes: int) -> tuple[float, float, float]:
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(measure, shape, megabytes).result()


def main() -> int:
    parser, missed = MarkdownIt().enable(["table", "strikethrough"]), False
    for shape in SHAPES:
        small, large = in_new_process(shape, 1), in_new_process(shape, 10)
        text = text_of(shape, 1).decode()
        theirs = seconds(lambda text=text: parser.parse(text)) / len(text.encode())
        rows = [
            ("load, edit and save 1 MB, over markdown-it-py's parse", small[0] / theirs, 2),
            ("time for each byte at 10 MB, over that at 1 MB", large[0] / small[0], 1.6),
            ("peak memory at 10 MB, over the file's size", large[1], 40),
        ]
        print(
            f"{shape}: a loaded edit takes {small[2] * 1e3:.1f} ms at 1 MB, "
            f"and {large[2] * 1e3:.1f} ms at 10 MB"
        )
        for label, ratio, bound in rows:
            print(f"  {ratio:6.2f} (at most {bound})  {label}")
            missed |= ratio > bound
    return missed


if __name__ == "__main__":
    sys.exit(main())
