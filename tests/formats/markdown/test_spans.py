"""Where each element stands in the text of a Markdown file."""

import json
from random import Random

import pytest

from barkup.document.nodes import elements, first_difference
from barkup.formats.markdown.source import spelling, written
from tests.formats.markdown.kit import OPERATIONS, load, made_up_document, made_up_operation


def slices(document):
    text, spans = document.format.file_text(document), document.format.spans(document)
    assert spans.keys() == {node.id for node in document}
    assert spans[document.root.id] == (0, len(text))
    for node in document:
        start, end = spans[node.id]
        edges = [start, *(edge for child in elements(node) for edge in spans[child.id]), end]
        assert edges == sorted(edges), text
    return [(node, text[slice(*spans[node.id])]) for node in list(document)[1:]]


def assert_each_slice_is_its_element(document):
    for node, text in slices(document):
        whole = written([node]).removeprefix(spelling(node).lead)
        if node.type == "br":
            assert text == whole.splitlines()[0]
        else:
            assert text == whole.strip(" \t\r\n")
        is_top = document.parent(node.id) is document.root
        # A link may need a definition that is elsewhere in the file.
        if is_top and node.type in ("h1", "h2", "table") and "[" not in text:
            assert first_difference(node, load(text).root.children[0]) is None


def test_a_span_has_the_elements_own_markup_and_no_white_space_around_it():
    text = "\ufeff# Café 😀 \r\n\r\n> - a\\* **b\r\n>   c**  \r\n>   d\r\n\r\n| x | |\r\n|-|-|\r\n"
    item = "- a\\* **b\r\n>   c**  \r\n>   d"
    assert [(node.type, part) for node, part in slices(load(text))] == [
        ("h1", "# Café 😀"),
        ("blockquote", f"> {item}"),
        ("ul", item),
        ("li", item),
        ("strong", "**b\r\n>   c**"),
        ("br", "  "),
        ("table", "| x | |\r\n|-|-|"),
        ("tr", "| x | |\r\n|-|-|"),
        ("th", "x"),
        ("th", ""),
    ]


@pytest.mark.parametrize("codec", ["utf-8", "utf-8-sig", "utf-16"])
def test_spans_are_right_before_and_after_patches(codec):
    random = Random(codec)
    for _ in range(10):
        document = load(made_up_document(random).encode(codec))
        for _ in range(5):
            assert_each_slice_is_its_element(document)
            result = document.apply([made_up_operation(random, document, OPERATIONS)])
            document = result.document if result.ok else document


def test_spans_are_right_in_the_commonmark_examples(shared):
    for line in (shared / "conformance/commonmark.jsonl").read_text("utf-8").splitlines():
        assert_each_slice_is_its_element(load(json.loads(line)["markdown"]))
