"""Finding where every element stands in a file of 1 MB, as a share of the time to load it.

Run it as: python benchmarks/tag_spans.py
"""

import time
from collections.abc import Callable
from functools import partial

from xml_speed import pieces, prose, records

import barkup

SIZE = 10**6
BOXES = barkup.Grammar.from_dict(
    {"nodes": {"box": {"children": ["*"]}}, "unknownAttributes": "string"}
)


def seconds(work: Callable[[], object]) -> float:
    """Give the CPU time of the quickest of three runs."""
    times = []
    for _ in range(3):
        began = time.process_time()
        work()
        times.append(time.process_time() - began)
    return min(times)


def boxes(indent: str) -> str:
    line = indent + '<div data-type="box" id="b{0}" data-text="Box number {0}"></div>\n'
    inside = "".join(map(line.format, range(SIZE // len(line))))
    return f'<div data-type="box" id="root">\n{inside}</div>\n'


def main() -> None:
    item = "<li><a href=/page>A link</a> and some words<br>\n"
    files = [
        ("XML prose", "".join(pieces(prose, SIZE)), None),
        ("XML records", "".join(pieces(records, SIZE)), None),
        ("HTML list", f"<!doctype html>\n<ul>\n{item * (SIZE // len(item))}</ul>\n", None),
        ("Markup, usual layout", boxes("  "), BOXES),
        ("Markup, own layout", boxes("\t"), BOXES),
    ]
    print("The target is a third of a load.\n")
    print("| File | Load, seconds | Spans, as a share of that |\n|---|---|---|")
    for name, text, grammar in files:
        load = partial(barkup.loads, text.encode(), grammar)
        document = load()
        loading, finding = seconds(load), seconds(partial(document.format.spans, document))
        print(f"| {name} | {loading:.3f} | {finding / loading:.2f} |")


if __name__ == "__main__":
    main()
