"""What the XML and HTML fuzzers check of any file that loads."""

import barkup
from barkup.document.nodes import Node, text_of

TRUSTING = barkup.Policy(allow_scripts=True)


def shape(node: Node) -> object:
    attributes = {key.lower(): value for key, value in node.attributes.items()}
    return node.type.lower(), attributes, node.text, [shape(child) for child in node.children]


def check_spans(source: bytes, format: str, choices: bytes) -> None:
    """Nothing is lost in reading, and one edit reads back as its tree and can be undone.

    Undoing is tried in memory, and on the saved file.
    """
    try:
        document = barkup.loads(source, format=format)
    except barkup.DocumentError:
        return
    assert barkup.dump_bytes(document) == source

    kind, first, second = choices.ljust(3, b"\0")
    nodes = list(document)
    node, other = nodes[first % len(nodes)], nodes[second % len(nodes)]
    find, words = text_of(node)[second % 4 :][:3], text_of(other)[:8]
    operations = [
        {"op": "remove", "id": node.id},
        {"op": "move", "id": node.id, "after": other.id},
        {"op": "move", "id": node.id, "parentId": other.id},
        {"op": "insert", "node": {"type": other.type, "text": words}, "before": node.id},
        {"op": "set-attribute", "id": node.id, "key": "k", "value": words},
        {"op": "set-type", "id": node.id, "type": other.type},
        {"op": "set-text", "id": node.id, "text": words},
        {"op": "replace-text", "id": node.id, "find": find, "with": words},
        {"op": "wrap-text", "id": node.id, "find": find, "type": other.type},
        {"op": "unwrap-text", "id": node.id, "find": find, "type": other.type},
        {"op": "copy", "id": node.id, "after": other.id},
        {"op": "remove", "id": node.id, "through": other.id},
        {"op": "replace-node", "id": node.id, "with": f"<{other.type}>a</{other.type}><b>c</b>"},
    ]
    operation = operations[kind % len(operations)]
    result = document.apply([operation], policy=TRUSTING)
    if result.ok:
        saved = barkup.dump_bytes(result.document)
        story = (source, operation, saved)
        again = barkup.loads(saved, format=format)
        assert shape(again.root) == shape(result.document.root), story
        for edited in (result.document, again):
            undo = edited.apply(result.inverse, policy=TRUSTING)
            assert undo.ok, (story, undo.issues)
            assert barkup.dump_bytes(undo.document) == source, story
