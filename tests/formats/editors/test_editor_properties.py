"""Chains of random edits, read back by barkup and by the editors' own code."""

import json
import random
import shutil
import subprocess
from collections import Counter
from functools import cache
from pathlib import Path

import jsonschema
import nbformat
import pytest

import barkup
from barkup.document.nodes import text_of
from barkup.patch.quoting.view import quotable
from tests.formats.editors.editorkit import SAMPLES, TEXT_BLOCK, checked, opened
from tests.formats.editors.probing import accepted_probes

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
    view = quotable(document).text
    begin = dice.randrange(len(view) or 1)
    old = view[begin : begin + dice.choice([1, 5, 40, 200])]
    new = dice.choice(["", old * 2, old.upper(), f"{old}<p>One more</p>", f"<em>{old}</em>"])
    return dice.choice(
        [
            *({"op": "replace", "old": old, "new": new, "occurrence": 1} for _ in range(3)),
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
    """Each block's type, and each letter with its marks. A line break shows none."""

    def letters(node):
        for child in node.children:
            marks = sorted(mark.type for mark in child.marks)
            yield from ((letter, letter == "\n" or marks) for letter in child.text or "")
            yield from [child.type] * (child.type != "link" and bool(child.id))
            yield from letters(child)

    return list(letters(document.root))


def run_oracle(folder, given, *arguments):
    if not (shutil.which("node") and (folder / "node_modules").is_dir()):
        pytest.skip(f"It needs Node, and `npm install` in tests/formats/**/{folder.name}.")
    command = ["node", folder / "oracle.js", *arguments]
    done = subprocess.run(
        command, input=json.dumps(given), capture_output=True, text=True, check=True
    )
    return json.loads(done.stdout)


def test_the_published_schema_takes_every_adf_result():
    schema = ORACLE / "node_modules/@atlaskit/adf-schema/json-schema/v1/full.json"
    if not schema.exists():
        pytest.skip("It needs `npm install` in tests/formats/editors/oracle.")
    validator = jsonschema.Draft4Validator(json.loads(schema.read_text()))
    judged = set()
    for patch, text in [*edits("adf"), *accepted_probes("adf")]:
        value = json.loads(text)
        # The validator is slow, so it sees each top-level block once.
        blocks = [each for each in value["content"] if json.dumps(each) not in judged]
        assert validator.is_valid(value | {"content": blocks}), (patch, blocks)
        judged.update(map(json.dumps, blocks))


def test_tiptap_loads_every_result_though_no_grammar_was_given():
    probes = accepted_probes("tiptap")
    given = {"documents": [json.loads(text) for _, text in probes], "expressions": []}
    verdicts = run_oracle(ORACLE.parents[1] / "prosemirror_oracle", given)["verdicts"]
    for (patch, _), verdict in zip(probes, verdicts, strict=True):
        assert verdict["valid"], (patch, verdict)


@pytest.mark.parametrize("name", ["lexical", "slate", "blocknote"])
def test_the_real_editor_loads_every_result_and_loses_nothing(name):
    results = [*edits(name), *accepted_probes(name)]
    ours = [json.loads(text) for _, text in results]
    loaded = run_oracle(ORACLE, ours, name)
    for (patch, text), value, theirs in zip(results, ours, loaded, strict=True):
        assert "error" not in theirs, (patch, text, theirs)
        expected = outline(barkup.loads(text))
        assert outline(barkup.Document.from_dict(theirs)) == expected, (patch, text)
        assert name != "slate" or theirs == value, patch
