"""`steps()` in the real prosemirror-transform, and `text_edits()` as a text editor takes them."""

import json
import re
import shutil
import subprocess
from pathlib import Path

import pytest

import barkup
from barkup.document.nodes import text_of
from tests.formats.random_edits import Writer

ORACLE = Path(__file__).parent / "prosemirror_oracle"
KIT = barkup.Grammar.load("tiptap")
needs_node = pytest.mark.skipif(
    not (shutil.which("node") and (ORACLE / "node_modules").is_dir()),
    reason="run: npm install --no-package-lock --prefix tests/formats/prosemirror_oracle",
)


def stored(document):
    return json.loads(barkup.dumps(document))


def lost_words(results):
    """Apply each result's steps in the editor, and list the words whose cursors went astray."""
    cases = [
        {"before": stored(n.versions[0]), "steps": n.steps(), "after": stored(n.document)}
        for n in results
    ]
    command = ["node", ORACLE / "steps.js"]
    run = subprocess.run(command, input=json.dumps(cases).encode(), capture_output=True)
    assert run.returncode == 0, run.stderr.decode()
    answers = json.loads(run.stdout)
    for result, answer in zip(results, answers, strict=True):
        assert "error" not in answer, (answer, result.patch, result.steps())
    return [answer["lost"] for answer in answers]


def tiptap(*paragraphs):
    content = [{"type": "paragraph", "content": [{"type": "text", "text": n}]} for n in paragraphs]
    return barkup.loads(json.dumps({"type": "doc", "content": content}))


def quoted(document, old, new):
    result = document.apply([{"op": "replace", "old": old, "new": new}])
    assert result.ok, result.issues
    return result


@needs_node
def test_steps_reach_the_document_and_words_that_stay_keep_their_cursors():
    results = []
    for seed in range(250):
        writer = Writer(seed)
        _, result = writer.edit(writer.tiptap(KIT if seed % 2 else None))
        if not KIT.validate(result.document).violations():
            results += [result, *result.groups]
    assert len(results) > 400
    for result, lost in zip(results, lost_words(results), strict=True):
        if {each["op"] for each in result.patch}.isdisjoint(("move", "copy", "replace-node")):
            assert not [word for word in lost if word in text_of(result.document.root)], (
                result.patch
            )


@needs_node
def test_cursors_survive_a_split_a_join_and_a_new_wrapper():
    document = tiptap("w1x 😀 w2x w3x", "w4x", "w5x")
    results = [
        quoted(document, "😀 w2x w3x", "😀</p>\n<p>w2x</p>\n<p>w3x"),
        quoted(document, "w3x</p>\n<p>w4x</p>\n<p>w5x", "w3x w4x w5x"),
        quoted(document, "<p>w4x</p>", "<h2>w4x and <strong>more</strong></h2>"),
        quoted(document, "<p>w4x</p>", "<ul>\n<li>w4x</li>\n</ul>"),
        quoted(document, "<p>w4x</p>\n<p>w5x</p>", "<blockquote><p>w4x</p><p>w5x</p></blockquote>"),
    ]
    results += [each.document.apply(each.inverse) for each in results]
    assert lost_words(results) == [[]] * 10


def test_a_step_is_as_small_as_the_change_and_splits_no_letter():
    assert quoted(tiptap("One", "😀 colour"), "colour", "color").steps() == [
        {"stepType": "replace", "from": 13, "to": 14}
    ]
    (step,) = quoted(tiptap("cafe\u0301"), "cafe\u0301", "cafe\u0300").steps()
    assert (step["from"], step["to"]) == (4, 6)
    assert quoted(tiptap("Go slowly"), "slowly", "<strong>slowly</strong>").steps() == [
        {"stepType": "addMark", "mark": {"type": "bold"}, "from": 4, "to": 10}
    ]


def test_only_an_accepted_edit_of_prosemirror_has_steps():
    with pytest.raises(barkup.BarkupError, match="text_edits"):
        quoted(barkup.loads("# Title", format="markdown"), "Title", "Name").steps()
    for name in ("steps", "text_edits"):
        with pytest.raises(barkup.BarkupError, match="rejected"):
            getattr(tiptap("One").apply([{"op": "remove", "id": "none"}]), name)()


def edited(text, edits):
    """Apply text edits as an editor does, which holds its text in UTF-16."""
    lines = [each.encode("utf-16-le") for each in re.split(r"(?<=\n)|(?<=\r)(?!\n)", text)]
    data, limit = b"".join(lines), len(text) * 4
    for edit in reversed(edits):
        start, end = (edit["range"][side] for side in ("start", "end"))
        for place in (start, end):
            body = lines[place["line"]].decode("utf-16-le").rstrip("\r\n")
            assert 2 * place["character"] <= len(body.encode("utf-16-le"))
        low, high = (sum(map(len, lines[: n["line"]])) + 2 * n["character"] for n in (start, end))
        assert low <= high <= limit
        data, limit = data[:low] + edit["newText"].encode("utf-16-le") + data[high:], low
    return data.decode("utf-16-le")


@pytest.mark.parametrize("kind", ["page", "tiptap"])
def test_text_edits_give_the_saved_text(kind):
    for seed in range(30):
        writer = Writer(seed)
        document = getattr(writer, kind)()
        _, result = writer.edit(document)
        for each in (result, *result.groups):
            assert edited(barkup.dumps(document), each.text_edits()) == barkup.dumps(each.document)


def test_a_text_edit_is_trimmed_to_the_changed_word():
    document = barkup.loads("# 😀\r\n\r\n😀 The colour red", format="markdown")
    where = {"start": {"line": 2, "character": 7}, "end": {"line": 2, "character": 13}}
    assert quoted(document, "The colour red", "The color red").text_edits() == [
        {"range": where, "newText": "color"}
    ]
