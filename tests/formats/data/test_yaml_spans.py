"""Where each node stands in the text of a YAML file."""

import json
from random import Random

import pytest
import yaml

import barkup
from barkup.document.nodes import first_difference
from tests.formats.data import kit


def load(text):
    return barkup.loads(text, format="yaml")


def slices(document):
    text, spans = document.format.file_text(document), document.format.spans(document)
    assert spans.keys() == {node.id for node in document}
    assert spans[document.root.id] == (0, len(text))
    for node in document:
        start, end = spans[node.id]
        edges = [start, *(edge for child in node.children for edge in spans[child.id]), end]
        assert edges == sorted(edges), text
    return [text[slice(*spans[node.id])] for node in list(document)[1:]]


def assert_each_slice_reads_as_its_node(document):
    text, spans = document.format.file_text(document), document.format.spans(document)
    for node, part in zip(list(document)[1:], slices(document), strict=True):
        assert part == part.strip()
        start, end = spans[node.id]
        context = node.source.context
        if context.style == "flow":
            alone = f"{{{part}}}" if context.keyed else f"[{part}]"
        else:
            # The line breaks after a block scalar are part of its value.
            after = text[end:]
            breaks = after[: len(after) - len(after.lstrip("\r\n"))]
            alone = " " * max(context.indent, 0) + part + breaks
        root = load(alone).root
        (again,) = [root] if context.style == "stream" else root.children
        assert first_difference(node, again) is None, (text, start)


def test_a_span_runs_from_a_key_or_dash_to_the_last_value():
    text = (
        "\ufeff# top\r\né😀: &a\r\n  # about\r\n  - x # ex\r\n  - k: |\r\n      v\r\n\r\n"
        "  # end\r\nb: [1, {c: }, *a] # c\r\n...\r\n%YAML 1.2\r\n---\r\n-\r\n"
    )
    first = "é😀: &a\r\n  # about\r\n  - x # ex\r\n  - k: |\r\n      v"
    assert slices(load(text)) == [
        f"{first}\r\n\r\n  # end\r\nb: [1, {{c: }}, *a]",
        first,
        "- x",
        "- k: |\r\n      v",
        "b: [1, {c: }, *a]",
        "1",
        "{c: }",
        "*a",
        "---\r\n-",
        "-",
    ]


@pytest.mark.parametrize("codec", ["utf-8", "utf-8-sig", "utf-16"])
def test_spans_are_right_before_and_after_patches(codec):
    dice = Random(codec)
    for _ in range(12):
        document = load(kit.yaml_text(dice).encode(codec))
        for _ in range(5):
            assert_each_slice_reads_as_its_node(document)
            result = document.apply(kit.operation(dice, document))
            document = result.document if result.ok else document


def test_spans_nest_in_the_yaml_test_suite(shared):
    for line in (shared / "conformance/yaml-valid.jsonl").read_text("utf-8").splitlines():
        text = json.loads(line)["yaml"]
        try:
            list(yaml.parse(text, yaml.CSafeLoader))
        except yaml.YAMLError:
            continue
        for part in slices(load(text)):
            assert part == part.strip(" \t\r\n") and not part.startswith("#"), text
