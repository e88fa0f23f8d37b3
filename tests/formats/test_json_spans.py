"""Where the elements of JSON data and of tree JSON stand in the file's text."""

import codecs
import json
import random
import re

import pytest

import barkup
from barkup.formats.data.values import value_of
from tests.formats.data import kit
from tests.formats.test_json_splicing import PATCHES, TREE, scrambled


def excerpts(document):
    """Give the text of each element, having checked how the spans nest."""
    text, spans = document.format.file_text(document), document.format.spans(document)
    assert list(spans) == [node.id for node in document] and len(spans) == len(document)
    assert spans[document.root.id] == (0, len(text))
    for node in reversed(list(document)):
        edge = spans[node.id].start
        for start, end in (spans[child.id] for child in node.children):
            assert edge < start < end < spans[node.id].end
            assert text[start:end] == text[start:end].strip()
            edge = end - 1
    return {node_id: text[start:end] for node_id, (start, end) in spans.items()}


def as_people_save_it(text, dice):
    text = text.replace("\n", "\r\n") if dice.random() < 0.4 else text
    return dice.choice([text.encode(), codecs.BOM_UTF8 + text.encode(), text.encode("utf-16")])


def test_a_member_starts_at_its_key_and_leaves_out_the_comments_around_it():
    text = '// top\n{ /* a */ "a" : [1, "]😀" /* b */, {"c": 2},], // d\n "e": 0 }\n'
    found = excerpts(barkup.loads(text, format="json-data"))
    array = '"a" : [1, "]😀" /* b */, {"c": 2},]'
    assert list(found.values()) == [text, array, "1", '"]😀"', '{"c": 2}']


@pytest.mark.parametrize("seed", range(40))
def test_each_span_of_json_data_holds_its_value_after_any_patch(seed):
    dice = random.Random(seed)
    text = kit.json_text(dice) if seed % 4 else json.dumps(kit.value(dice), separators=(",", ":"))
    document = barkup.loads(as_people_save_it(text, dice), format="json-data")
    for _ in range(8):
        for node_id, excerpt in excerpts(document).items():
            node, plain = document.node(node_id), re.sub(r"// n\d", "", excerpt)
            if node.name is None:
                assert json.loads(plain) == value_of(node)
            else:
                assert json.loads(f"{{{plain}}}") == {node.name: value_of(node)}
        result = document.apply(kit.operation(dice, document))
        if result.ok:
            undo = dice.random() < 0.2
            document = result.document.apply(result.inverse).document if undo else result.document


@pytest.mark.parametrize("seed", range(12))
def test_each_span_of_tree_json_holds_its_node_after_any_patch(seed):
    dice = random.Random(seed)
    read = barkup.loads(as_people_save_it(scrambled(TREE, dice, False), dice), format="json")
    first = read if seed else barkup.Document.from_dict(TREE)
    for document in (first, *(first.apply([patch]).document for patch in PATCHES)):
        for node_id, excerpt in excerpts(document).items():
            assert json.loads(excerpt)["id"] == node_id


def test_the_deepest_node_is_found_first_and_an_unknown_id_has_no_span():
    document = barkup.loads("[" * 199 + "1" + "]" * 199, format="json-data")
    spans = document.format.spans(document)
    assert spans[list(document)[-1].id] == (199, 200)
    assert spans.get("missing") is None


def test_the_json_of_an_editor_has_no_spans():
    document = barkup.loads('{"type": "doc", "content": [{"type": "paragraph"}]}')
    assert document.format.spans(document) is None
