"""What one edit costs on a loaded XML or HTML file as the file grows, and what loading costs.

Run it as: python benchmarks/edit_cost.py
"""

import random
import time
from collections.abc import Callable
from functools import partial
from typing import Any

import barkup

WORDS = "the pump valve must be closed before water runs through its return pipe at low speed"
HEAD = '<head><meta charset="utf-8"/><title>T</title></head>'
PAGE = f"<!doctype html>\n<html>\n{HEAD}\n<body>\n%s</body>\n</html>\n"
XML = '<?xml version="1.0"?>\n' + PAGE.partition("\n")[2]
LINE = "  <p{id}>{words} <b>{few}</b> &amp; <a href='/{number}'>{few}</a>.</p>\n"
SECTION = "<section>\n  <h2>{few}</h2>\n" + LINE.replace("{id}", "") * 3 + LINE + "</section>\n"
NESTED = LINE.replace("<b>{few}</b>", "<b><i>{few}</i></b>")
MISNESTED = NESTED.replace("</i></b>", "</b></i>")
SHAPES = {
    "XML, in sections": (XML, SECTION),
    "XML, flat": (XML, LINE),
    "HTML, in sections": (PAGE, SECTION),
    "HTML, flat": (PAGE, LINE),
    "HTML, flat fragment": ("%s", LINE),
    "HTML, end tags left out": (PAGE, LINE.replace("</p>", "")),
    "HTML, misnested": (PAGE, MISNESTED),
}
TEXT_EDIT = {"op": "replace-text", "id": "here", "find": "needle", "with": "thread"}
INSERTION = {"op": "insert", "after": "here", "node": {"type": "p", "text": "New."}}


def file_of(frame: str, block: str, size: int) -> bytes:
    """The paragraph to edit is in the middle."""
    dice, blocks = random.Random(0), list[str]()
    count = size // (len(block) + 60 * block.count("{words}"))
    for number in range(count):
        words, few = (" ".join(dice.choices(WORDS.split(), k=k)) for k in (16, 2))
        here = number == count // 2
        fields = {"id": ' id="here"' * here, "words": "needle " * here + words}
        blocks.append(block.format(few=few, number=number, **fields))
    return (frame % "".join(blocks)).encode()


def best(work: Callable[[], object], runs: int) -> float:
    """Milliseconds of CPU, which other work on the machine disturbs least."""
    times = []
    for _ in range(runs):
        began = time.process_time()
        work()
        times.append(time.process_time() - began)
    return min(times) * 1000


def edit_cost(document: barkup.Document, operation: dict[str, Any], runs: int) -> float:
    def edit_and_undo() -> None:
        result = document.apply([operation])
        assert result.document.apply(result.inverse).ok

    return best(edit_and_undo, runs)


def main() -> None:
    print("The targets: a text edit and its inverse cost at most 5 times as much on 1 MB as on")
    print("10 KB, and loading HTML at most 2.5 times as much as loading the same words as XML.\n")
    print("| File | Text edit, 10 KB | 1 MB | Ratio | Insertion, 10 KB | 1 MB | Load | Times XML |")
    print("|---" * 8 + "|")
    for name, (frame, block) in SHAPES.items():
        small, large = (file_of(frame, block, size) for size in (10**4, 10**6))
        documents = [barkup.loads(data) for data in (small, large)]
        assert documents[1].format.name == name.partition(",")[0].lower()
        text = [edit_cost(each, TEXT_EDIT, 20) for each in documents]
        insertion = [edit_cost(each, INSERTION, 3) for each in documents]
        twin = file_of(XML, {SECTION: SECTION, MISNESTED: NESTED}.get(block, LINE), 10**6)
        # In turns, so that both meet the same noise.
        turns = [[best(partial(barkup.loads, data), 1) for data in (large, twin)] for _ in range(5)]
        load, as_xml = map(min, zip(*turns, strict=True))
        print(
            f"| {name} | {text[0]:.2f} | {text[1]:.2f} | {text[1] / text[0]:.1f} "
            f"| {insertion[0]:.1f} | {insertion[1]:.1f} | {load:.0f} | {load / as_xml:.1f} |"
        )


if __name__ == "__main__":
    main()
