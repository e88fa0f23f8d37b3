"""What the YAML and JSON fuzzers check of any file that loads."""

import barkup
from barkup.document.nodes import first_difference

VALUES = [
    "x",
    "no",
    "a: b",
    "-",
    "two\nlines\n",
    2.0,
    None,
    [],
    [1, {"k": "v"}],
    {"b": 1, "a": [2]},
]


def check_data(source: bytes, format: str, choices: bytes) -> None:
    """Nothing is lost in reading, and one edit reads back as its tree and can be undone."""
    try:
        document = barkup.loads(source, format=format)
    except barkup.DocumentError:
        return
    assert barkup.dump_bytes(document) == source
    length = len(barkup.dumps(document))
    assert all(
        0 <= start <= end <= length for start, end in document.format.spans(document).values()
    )

    kind, first, second = choices.ljust(3, b"\0")
    nodes = list(document)
    node, other = nodes[first % len(nodes)], nodes[second % len(nodes)]
    keys = [*node.attributes, *(child.name for child in node.children if child.name), "k"]
    key, value = keys[second % len(keys)], VALUES[first % len(VALUES)]
    operations = [
        {"op": "remove", "id": node.id},
        {"op": "remove-attribute", "id": node.id, "key": key},
        {"op": "set-attribute", "id": node.id, "key": key, "value": value},
        {"op": "set-name", "id": node.id, "name": key},
        {"op": "move", "id": node.id, "before": other.id},
        {"op": "copy", "id": node.id, "after": other.id},
        {"op": "replace", "old": "a", "new": "b", "occurrence": 1 + first % 3},
    ]
    operation = operations[kind % len(operations)]
    result = document.apply([operation])
    if result.ok:
        saved = barkup.dump_bytes(result.document)
        story = (source, operation, saved, result.warnings)
        again = barkup.loads(saved, format=format)
        assert first_difference(again.root, result.document.root) is None, story
        for edited in (result.document, again):
            undo = edited.apply(result.inverse)
            assert undo.ok, (story, undo.issues)
            assert barkup.dump_bytes(undo.document) == source, story
