"""Editors' JSON: load, one edit and save beside `json.loads` and `json.dumps`, and a loaded edit.

    python benchmarks/json_speed.py [--quick]

Times are CPU time, the best of several runs. The exit status is 1 if a target is missed.
"""

import argparse
import json
import random
import sys
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

from apply_speed import allocated, best
from xml_speed import WORDS

import barkup

Json = dict[str, Any]
Shape = Callable[[list[list[str]]], object]


def tiptap(lines: list[list[str]]) -> Json:
    def paragraph(before: str, bold: str, after: str) -> Json:
        marked = {"type": "text", "marks": [{"type": "bold"}], "text": bold}
        runs = [{"type": "text", "text": before}, marked, {"type": "text", "text": after}]
        return {"type": "paragraph", "content": runs}

    return {"type": "doc", "content": [paragraph(*line) for line in lines]}


def tiptap_lists(lines: list[list[str]]) -> Json:
    items = [{"type": "listItem", "content": [each]} for each in tiptap(lines)["content"]]
    lists = [{"type": "bulletList", "content": items[n : n + 5]} for n in range(0, len(items), 5)]
    return {"type": "doc", "content": lists}


def lexical(lines: list[list[str]]) -> Json:
    def element(kind: str, children: list[Json]) -> Json:
        fields = {"direction": "ltr", "format": "", "indent": 0, "type": kind, "version": 1}
        return {"children": children, **fields}

    def run(place: int, text: str) -> Json:
        style = {"detail": 0, "format": place % 2, "mode": "normal", "style": ""}
        return style | {"text": text, "type": "text", "version": 1}

    blocks = [element("paragraph", [run(*each) for each in enumerate(line)]) for line in lines]
    return {"root": element("root", blocks)}


def slate(lines: list[list[str]]) -> list[Json]:
    runs = [[{"text": a}, {"text": b, "bold": True}, {"text": c}] for a, b, c in lines]
    return [{"type": "paragraph", "children": each} for each in runs]


SHAPES: dict[str, Shape] = {
    "Tiptap, flat": tiptap,
    "Tiptap, lists": tiptap_lists,
    "Lexical": lexical,
    "Slate": slate,
}


def file_of(shape: Shape, size: int) -> bytes:
    def text(count: int) -> str:
        dice = random.Random(0)
        lines = [
            [" ".join(dice.choices(WORDS.split(), k=k)) for k in (14, 2, 9)] for _ in range(count)
        ]
        lines[count // 2][0] = "Old words "
        return json.dumps(shape(lines), separators=(",", ":"))

    return text(size * 20 // len(text(20))).encode()


def patch_for(document: barkup.Document) -> list[Json]:
    node = next(each for each in document if each.children[0].text == "Old words ")
    return [{"op": "replace-text", "id": node.id, "find": "Old", "with": "New"}]


def with_barkup(data: bytes, patch: list[Json]) -> bytes:
    return barkup.dump_bytes(barkup.loads(data).apply(patch).document)


def with_json(data: bytes) -> bytes:
    return json.dumps(json.loads(data), separators=(",", ":")).encode()


def edits(document: barkup.Document, patch: list[Json]) -> None:
    for _ in range(50):
        if not document.apply(patch).inverse:
            raise ValueError("The edit should have changed the document.")


def measures(shape: Shape, runs: int, large: int) -> Iterator[tuple[float, float]]:
    """Each with its target."""
    files = [file_of(shape, size) for size in (10**4, 10**6, large)]
    documents = [barkup.loads(data) for data in files]
    patches = [patch_for(document) for document in documents]
    tiny, loaded = best(runs, *map(partial, [edits] * 2, documents, patches))
    del documents
    jobs = [*map(partial, [with_barkup] * 3, files, patches)]
    if jobs[1]() != files[1].replace(b"Old", b"New"):
        raise ValueError("Only the edited word should have changed.")
    ours, theirs, slowest = best(runs, jobs[1], partial(with_json, files[1]), jobs[2])
    yield ours / theirs, 8
    yield slowest / ours / (large / 10**6), 2
    yield allocated(jobs[1]) / len(files[1]), 40
    yield loaded / tiny, 5


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--quick", action="store_true", help="fewer runs, and 2 MB for 10 MB")
    runs, large = (3, 2 * 10**6) if parser.parse_args().quick else (4, 10**7)
    print("| File | Times `json` | A byte of 10 MB, over 1 MB | Memory | A loaded edit |")
    print("|---|---:|---:|---:|---:|")
    met = True
    for name, shape in SHAPES.items():
        found = list(measures(shape, runs, large))
        print(f"| {name} | " + " | ".join(f"{result:.1f}" for result, _ in found) + " |")
        met = met and all(result <= target for result, target in found)
    print("| Target | " + " | ".join(str(target) for _, target in found) + " |")
    return 0 if met else 1


if __name__ == "__main__":
    sys.exit(main())
