"""Chains of random edits, read back by barkup and by the editors' own code."""

import json
import random
import shutil
import subprocess
from collections import Counter
from functools import cache
from pathlib import Path

import nbformat
import pytest

import barkup
from barkup.document.nodes import text_of
from tests.formats.editors.editorkit import SAMPLES, TEXT_BLOCK, checked, opened

ORACLE = Path(__file__).parent / "oracle"
ATTEMPTS = 150


def operation(dice, document):
    name = document.format.name
    node, other = dice.choices(list(document), k=2)
    place = {dice.choice(["before", "after", "parentId"]): other.id}
    words = text_of(node).split() or ["Daily"]
    start = dice.randrange(len(words))
    on_words = {"id": node.id, "find": " ".join(words[start : start + dice.randint(1, 3)])}
    kind, mark = TEXT_BLOCK[name], dice.choice([*document.format.marks[:2], "bold"])
    address = "url" if name in ("lexical", "slate") else "href"
    marked = f'Fresh <{mark}>every <link {address}="/a">day</link></{mark}>'
    return dice.choice(
        [
            {"op": "replace-text", **on_words, "with": dice.choice(["", "warm", 'é "x"'])},
            {"op": "set-text", "id": node.id, "text": dice.choice(["", "All new"])},
            {"op": "wrap-text", **on_words, "type": mark},
            {"op": "wrap-text", **on_words, "type": "link", "attributes": {address: "/new"}},
            {"op": "unwrap-text", **on_words, "type": dice.choice([mark, "link"])},
            {"op": "insert", "node": {"type": kind, "text": "One more"}, **place},
            {"op": "insert", "node": {"type": node.type}, **place},
            {"op": "insert", "content": f"<{kind}>{marked}</{kind}>", **place},
            {"op": "replace-node", "id": node.id, "with": marked},
            {"op": "replace-node", "id": node.id, "with": f"<{kind}>{words[0]}</{kind}>" * 2},
            {"op": "set-type", "id": node.id, "type": dice.choice([kind, other.type])},
            {
                "op": "set-attribute",
                "id": node.id,
                "key": address,
                "value": dice.choice(["/b", []]),
            },
            {"op": "remove-attribute", "id": node.id, "key": dice.choice([*node.attributes, "x"])},
            {"op": "move", "id": node.id, **place},
            {"op": "copy", "id": node.id, **place},
            {"op": "remove", "id": node.id},
        ]
    )


@cache
def edits(name):
    """Each accepted operation, with the text that it saved."""
    dice, found = random.Random(name), []
    for attempt in range(ATTEMPTS):
        if attempt % 10 == 0:
            document = opened(name, dice.choice([None, 1]))
        patch = operation(dice, document)
        if result := document.apply([patch]):
            found.append((patch, text := checked(document, result)))
            document = dice.choice([result.document, barkup.loads(text)])
    return found


@pytest.mark.parametrize("name", SAMPLES)
def test_every_edit_reads_back_and_is_undone_to_the_same_bytes(name):
    accepted = Counter(patch["op"] for patch, _ in edits(name))
    assert accepted.keys() >= {"insert", "move", "copy", "remove"}
    assert accepted.total() > ATTEMPTS / 10


def test_nbformat_takes_every_notebook():
    for _, text in edits("notebook"):
        notebook = json.loads(text)
        assert not list(nbformat.validator.iter_validate(notebook))
        assert len({cell["id"] for cell in notebook["cells"]}) == len(notebook["cells"])


def test_every_span_of_portable_text_has_a_key_of_its_own():
    for _, text in edits("portable-text"):
        blocks = json.loads(text)
        for siblings in (blocks, *(block.get("children", []) for block in blocks)):
            assert len({each["_key"] for each in siblings}) == len(siblings)


def outline(document):
    """Each block's type, and each letter with its marks."""

    def letters(node):
        for child in node.children:
            marks = sorted(mark.type for mark in child.marks)
            yield from ((letter, marks) for letter in child.text or "")
            yield from [child.type] * (child.type != "link" and bool(child.id))
            yield from letters(child)

    return list(letters(document.root))


@pytest.mark.parametrize("name", ["lexical", "slate", "blocknote"])
def test_the_real_editor_loads_every_result_and_loses_nothing(name):
    if not (shutil.which("node") and (ORACLE / "node_modules").is_dir()):
        pytest.skip("It needs Node, and `npm install` in tests/formats/editors/oracle.")
    ours = [json.loads(text) for _, text in edits(name)]
    command = ["node", ORACLE / "oracle.js", name]
    done = subprocess.run(
        command, input=json.dumps(ours), capture_output=True, text=True, check=True
    )
    for (patch, text), value, theirs in zip(
        edits(name), ours, json.loads(done.stdout), strict=True
    ):
        assert "error" not in theirs, (patch, text, theirs)
        assert outline(barkup.Document.from_dict(theirs)) == outline(barkup.loads(text)), (
            patch,
            text,
        )
        assert name != "slate" or theirs == value, patch
