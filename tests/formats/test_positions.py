import json

import pytest

from barkup import BarkupError, Grammar, loads
from barkup.formats.prosemirror.positions import Positions


def document(*blocks, grammar=None):
    return loads(json.dumps({"type": "doc", "content": blocks}), grammar=grammar)


def paragraph(name, *content):
    content = [{"type": "text", "text": n} if isinstance(n, str) else n for n in content]
    return {"type": "paragraph", "attrs": {"id": name}, "content": content}


def test_a_position_leads_to_a_place_in_the_words():
    first = paragraph("a", "x😀", {"type": "hardBreak"}, "y")
    quoted = {"type": "blockquote", "attrs": {"id": "q"}, "content": [paragraph("c", "z")]}
    loaded = document(first, paragraph("b"), quoted)
    positions, root = Positions(loaded), loaded.root.id
    assert [positions.point(n) for n in range(15) if n != 3] == [
        (root, 0), ("a", 0), ("a", 1), ("a", 2), ("a", 2), ("a", 3), (root, 3), ("b", 0),
        (root, 3), ("q", 0), ("c", 0), ("c", 1), ("q", 1), (root, 4),
    ]  # fmt: skip
    with pytest.raises(BarkupError, match="middle of a character"):
        positions.point(3)
    for position in (-1, 15, "1"):
        with pytest.raises(BarkupError, match="positions 0 to 14"):
            positions.point(position)


def test_an_empty_node_of_an_unknown_type_needs_a_grammar():
    with pytest.raises(BarkupError, match='empty "widget"'):
        Positions(document({"type": "widget"})).point(0)
    for content, size in (("", 1), ("text*", 2)):
        nodes = {"doc": {"content": "widget+"}, "widget": {"content": content}}
        loaded = document({"type": "widget"}, grammar=Grammar.from_dict({"nodes": nodes}))
        assert Positions(loaded).size(loaded.root.children) == size
