"""Small inputs that once failed, each sent through `barkup apply --in-place`.

In a patch, "@words" stands for the id of the innermost node that holds those words. `right` lists
the acceptable files afterwards, where null is a rejection. The right results are model-labelled.
"""

import json
import sys
from pathlib import Path

import pytest

import barkup
from barkup.cli import main
from barkup.document.nodes import text_of

FILES = sorted((Path(__file__).parent / "faults").glob("*.json"))
CASES = [
    pytest.param(case, id=f"{file.stem}: {case['name']}")
    for file in FILES
    for case in json.loads(file.read_text("utf-8"))
]


def holder(document, words):
    def holds(node):
        return words in text_of(node) or any(words in str(n) for n in node.attributes.values())

    return max(filter(holds, document), key=lambda node: document.path(node.id).count(">")).id


def addressed(operation, file):
    return {
        key: holder(barkup.load(file), value[1:]) if str(value).startswith("@") else value
        for key, value in operation.items()
    }


@pytest.mark.parametrize("case", CASES)
def test_the_file_comes_out_right(case, tmp_path, monkeypatch):
    encoding, options = case.get("encoding", "utf-8"), case.get("options", [])
    file = seen = tmp_path / case["file"]
    file.write_bytes(case["document"].encode(encoding))
    if "base" in case:
        seen = file.with_stem("base")
        seen.write_bytes(case["base"].encode(encoding))
        options = [*options, "--base", str(seen)]
    patch = tmp_path / "reply.txt"
    reply = case["patch"]
    if not isinstance(reply, str):
        reply = json.dumps([addressed(each, seen) for each in reply])
    patch.write_text(reply, "utf-8")
    monkeypatch.setattr(
        sys, "argv", ["barkup", "apply", str(file), str(patch), "--in-place", *options]
    )
    with pytest.raises(SystemExit) as exit:
        main()
    saved = file.read_bytes().decode(encoding)
    if exit.value.code:
        assert (exit.value.code, saved) == (1, case["document"])
        assert None in case["right"]
    elif file.suffix == ".json" and not case.get("exact"):
        assert json.loads(saved) in [json.loads(each) for each in case["right"] if each]
    else:
        assert saved in case["right"]
