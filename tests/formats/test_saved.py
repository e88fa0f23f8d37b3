import json
import random

import pytest

import barkup
from barkup.formats import saved
from barkup.formats.saved import Saved, json_line
from barkup.text.jsontext import parse_json

FILES = ["bakery.html", "brochure.json", "install-pump.dita"]
FILES += ["meeting-notes.tiptap.json", "release-notes.xml"]
ODD = {
    "markdown": "# One\n\nTwo ![three](a.png) [*four* five](b)\n\n- six\n- seven\n",
    "ids under another key": json.dumps(
        {
            "type": "doc",
            "version": 1,
            "content": [
                {"type": "paragraph", **more, "content": [{"type": "text", "text": "One two"}]}
                for more in ({}, {}, {}, {"attrs": {"localId": "x"}})
            ],
        }
    ),
    "shared ids": '<d><p id="x">One two</p><p>2</p><p id="x">3</p><p>4</p><p id="y">5</p></d>',
    "misnested": "<b>One <p>two</b> 3<table><tr><td>x</td><i>y</i></table><p id=a>z<p id=a>w",
    "tree": '{"type": "d", "children": [{"type": "p"}, {"type": "p", "id": "a"}, {"type": "p"}]}',
}


def some_operation(dice, document):
    node, other = dice.choices(list(document), k=2)
    words = "".join(run.text or "" for run in node.children).split() or ["x"]
    place, name = {"after": other.id}, dice.choice(["x", "y", "fresh", other.id])
    return {"id": node.id} | dice.choice(
        [
            {"op": "replace-text", "find": dice.choice(words), "with": "new & better"},
            {"op": "wrap-text", "find": dice.choice(words), "type": "code"},
            {"op": "set-attribute", "key": dice.choice(["id", "title"]), "value": name},
            {"op": "remove-attribute", "key": "id"},
            {"op": "remove"},
            {"op": "move"} | place,
            {"op": "copy"} | place,
        ]
    )


@pytest.mark.parametrize("name", [*FILES, *ODD])
def test_a_saved_document_is_what_reading_its_file_gives(corpus, name):
    source = ODD.get(name) or (corpus / "documents" / name).read_bytes()
    dice, accepted = random.Random(name), 0
    for _ in range(60):
        if accepted % 4 == 0:
            document = read = barkup.loads(source)
        patch = [some_operation(dice, document)]
        result, expected = document.apply(patch), read.apply(patch)
        assert result.issues == expected.issues
        if result.ok:
            file, accepted = Saved(result.outcome), accepted + 1
            assert file.data == barkup.dump_bytes(expected.document)
            read = barkup.loads(file.data, format=read.format)
            assert file.fields(result)["node"] == read.to_tree(), patch
            document = file.document()
            assert [node.id for node in document] == [node.id for node in read]
            assert document.ambiguous == read.ambiguous
    assert accepted > 5


@pytest.mark.parametrize("name", [*FILES, "shared ids", "ids under another key"])
def test_an_ordinary_edit_is_not_read_again(corpus, name, monkeypatch):
    document = barkup.loads(ODD.get(name) or (corpus / "documents" / name).read_bytes())
    monkeypatch.setattr(saved, "loads", None)
    result = document.apply([{"op": "remove", "id": list(document)[-1].id}])
    file = Saved(result.outcome)
    assert file.fields(result)["node"]["id"] == file.document().root.id


def test_a_line_keeps_the_spelling_of_numbers():
    text = '{"a":[1.10,1e400,0.5,"\\u00e9\\u2028"]}'
    assert json_line(parse_json(text)) == text
    assert json_line(json.loads('["é",0.5]')) == '["\\u00e9",0.5]'
