"""Runs and marks in a format that is neither JSON nor text."""

import json
import zlib

import pytest

import barkup
from barkup.document.nodes import TEXT
from barkup.formats.marks import MarkedFormat


class Packed(MarkedFormat):
    """A compressed file with a line for each paragraph, whose runs are `font:marks:words`."""

    name = "packed"
    is_binary = True
    marks = ("strong", "em")

    def sniff(self, data, grammar):
        return data.startswith(b"\0PACKED")

    def read(self, data, grammar):
        lines = zlib.decompress(data.removeprefix(b"\0PACKED")).decode().split("\n")
        paragraphs = [barkup.Node("", "p", children=tuple(runs_in(line))) for line in lines]
        root = barkup.Node("", "body", children=tuple(paragraphs))
        return barkup.Document.from_root(root, data, grammar, self)

    def write(self, document):
        lines = ["|".join(map(spelled, each.children)) for each in document.root.children]
        return packed("\n".join(lines))


def packed(text):
    return b"\0PACKED" + zlib.compress(text.encode())


def runs_in(line):
    for font, names, words in (run.split(":") for run in line.split("|") if run):
        marks = tuple(barkup.Node("", name) for name in names.split())
        yield barkup.Node("", TEXT, text=words, marks=marks, source=font or None)


def spelled(run):
    return f"{run.source or ''}:{' '.join(mark.type for mark in run.marks)}:{run.text}"


def wrap(find, kind):
    return {"op": "wrap-text", "find": find, "type": kind}


def unwrap(find, kind):
    return {"op": "unwrap-text", "find": find, "type": kind}


def replace(find, words):
    return {"op": "replace-text", "find": find, "with": words}


def rewrite(markup):
    return {"op": "replace-node", "with": markup}


UNTOUCHED = "\n::Split |::as it was"


@pytest.mark.parametrize(
    ("before", "operation", "after"),
    [
        ("::a b c", wrap("b", "em"), "::a |:em:b|:: c"),
        (":em:a b", wrap("b", "strong"), ":em:a |:strong em:b"),
        (":em:a|:: b", wrap(" b", "em"), ":em:a b"),
        ("Arial::a b", wrap("b", "em"), "Arial::a |Arial:em:b"),
        ("::a |:em:b|:: c", unwrap("b", "em"), "::a b c"),
        (":strong em:a b", unwrap("a", "strong"), ":em:a|:strong em: b"),
        ("Arial::a |Times:em:b", unwrap("b", "em"), "Arial::a |Times::b"),
        ("::a |Arial:em:old|:: c", replace("old", "new"), "::a |Arial:em:new|:: c"),
        ("::a |:em:old|:: c", replace("old", ""), "::a  c"),
        ("::a b", rewrite("<p>a <em><strong>b</strong> c</em></p>"), "::a |:strong em:b|:em: c"),
        ("Arial:em:a|:: b", rewrite("<p><em>a</em> c</p>"), "Arial:em:a|:: c"),
    ],
)
def test_an_edit_is_tidied_and_undone_to_the_byte(before, operation, after):
    data = packed(before + UNTOUCHED)
    document = barkup.loads(data, format=Packed())
    result = document.apply([operation | {"id": document.root.children[0].id}])
    assert result.ok, result.issues
    saved = barkup.dump_bytes(result.document)
    assert zlib.decompress(saved.removeprefix(b"\0PACKED")).decode() == after + UNTOUCHED
    inverse = json.loads(json.dumps(result.inverse))
    for edited in (result.document, barkup.loads(saved, format=Packed())):
        assert barkup.dump_bytes(edited.apply(inverse).document) == data


def test_an_inserted_element_that_names_a_mark_becomes_marked_words():
    document = barkup.loads(packed(":em:a"), format=Packed())
    place = {"op": "insert", "parentId": document.root.children[0].id}
    patch = [place | {"node": {"type": kind, "text": "b"}} for kind in ("em", "text")]
    assert barkup.dump_bytes(document.apply(patch).document) == packed(":em:ab|::b")


def test_a_mark_cannot_reach_across_paragraphs():
    document = barkup.loads(packed("::a\n::b"), format=Packed())
    (issue,) = document.apply([wrap("ab", "em") | {"id": document.root.id}]).issues
    assert issue.reason == "crosses-markup"
