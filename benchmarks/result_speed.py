"""What `apply --json` and a `--batch` line cost beside plain `apply`, on a file with handles.

    python benchmarks/result_speed.py

Each figure is the CPU time of a whole process, the best of several that take turns. A later line
edits what the line before it wrote. The exit status is 1 if the target is missed.
"""

import argparse
import json
import os
import random
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from xml_speed import WORDS, pieces, prose

import barkup

TARGET, LATER_LINES = 1.5, 4
APPLY = [sys.executable, "-m", "barkup", "apply"]


def tiptap(size: float) -> str:
    dice = random.Random(0)

    def run(count: int) -> dict[str, object]:
        return {"type": "text", "text": " ".join(dice.choices(WORDS.split(), k=count)) + " "}

    def paragraph() -> dict[str, object]:
        bold = run(2) | {"marks": [{"type": "bold"}]}
        return {"type": "paragraph", "content": [run(14), bold, run(12)]}

    count = int(size / len(json.dumps(paragraph())))
    return json.dumps({"type": "doc", "content": [paragraph() for _ in range(count)]})


def files(size: float) -> dict[str, str]:
    xml = "".join(pieces(prose, size))
    body = xml.partition("<book>")[2].removesuffix("</book>\n")
    for ours, theirs in (("para>", "p>"), ("emphasis>", "em>"), ("title>", "h2>")):
        body = body.replace(ours, theirs)
    html = f"<!doctype html>\n<html><head><title>Pump</title></head><body>{body}</body></html>\n"
    return {"XML": xml, "HTML": html, "Tiptap": tiptap(size)}


def edits(text: str) -> Iterator[dict[str, object]]:
    """A chain of lines, each with the text that the one before gives."""
    for turn in range(LATER_LINES + 1):
        document = barkup.loads(text)
        nodes = [each for each in document if each.type in document.format.paragraph_types]
        node = nodes[len(nodes) // 2 + turn]
        patch = [
            {"op": "replace-text", "id": node.id, "find": node.children[0].text, "with": "New "}
        ]
        yield {"text": text, "patch": patch}
        text = barkup.dumps(document.apply(patch).document)


def seconds(arguments: list[str], stdin: Path) -> float:
    with stdin.open() as source, tempfile.TemporaryFile() as out:
        process = subprocess.Popen([*APPLY, *arguments], stdin=source, stdout=out)
        _, status, usage = os.wait4(process.pid, 0)
        out.seek(0)
        assert status == 0 and b'"ok":false' not in out.read()
    return usage.ru_utime + usage.ru_stime


def measure(text: str, folder: Path, repeats: int) -> list[float]:
    lines = list(edits(text))
    document, patch, one, several = (folder / name for name in "abcd")
    document.write_text(text)
    for path, values in ((patch, [lines[0]["patch"]]), (one, lines[:1]), (several, lines)):
        path.write_text("".join(json.dumps(value) + "\n" for value in values))
    runs = [([str(document), "-"], patch), ([str(document), "-", "--json"], patch)]
    runs += [(["--batch"], one), (["--batch"], several)]
    turns = [[seconds(*run) for run in runs] for _ in range(repeats)]
    plain, as_json, first, all_lines = map(min, zip(*turns, strict=True))
    return [plain, as_json, first, (all_lines - first) / LATER_LINES]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--megabytes", type=float, default=1)
    parser.add_argument("--repeats", type=int, default=5)
    options = parser.parse_args()
    print(f"Times plain apply; the target is {TARGET}.\n")
    print("| File | Plain apply, seconds | --json | --batch, one line | Each later line |")
    print("|---" * 5 + "|")
    worst = 0.0
    with tempfile.TemporaryDirectory() as scratch:
        for name, text in files(options.megabytes * 1e6).items():
            plain, *others = measure(text, Path(scratch), options.repeats)
            ratios = " | ".join(f"{each / plain:.2f}" for each in others)
            print(f"| {name} | {plain:.2f} | {ratios} |")
            worst = max(worst, max(others) / plain)
    sys.exit(worst > TARGET)


if __name__ == "__main__":
    main()
