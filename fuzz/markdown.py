"""Fuzz the Markdown reader, and one edit of what it read.

`pip install atheris`, then `python fuzz/markdown.py -max_total_time=120`.
"""

import json
import sys

import atheris
from tokens import spelled

with atheris.instrument_imports(include=["barkup.formats.markdown"]):
    import barkup
    import barkup.formats.markdown

TOKENS = [
    *"*_`[]()<>!#|\\:-=~\n\n\n\r\t  ab\xe9\xa0",
    *("\r\n", "\n\n", "> ", "- ", "1. ", "    ", "**", "~~", "```", "---\n", "a: b\n", "[x] "),
    *("[^1]", "[^1]: ", "[a]", "[a]: b\n", "](c)", " 't'", "&amp;", "|-|\n", "<b>", "</b>"),
    *("<div>", "<!--", "-->", "<a:b>", "  \n"),
]
TRUSTING = barkup.Policy(allow_scripts=True)


def check(data: bytes) -> None:
    text = spelled(data[3:], TOKENS)
    try:
        document = barkup.loads(text, format="markdown")
    except barkup.DocumentError:
        return
    assert barkup.dumps(document) == text
    nodes = list(document)
    kind, first, second = data[:3].ljust(3, b"\0")
    node, other = nodes[first % len(nodes)].id, nodes[second % len(nodes)].id
    operations = [
        {"op": "remove", "id": node},
        {"op": "move", "id": node, "after": other},
        {"op": "copy", "id": node, "parentId": other},
        {"op": "set-text", "id": node, "text": TOKENS[second % len(TOKENS)]},
        {"op": "replace-text", "id": node, "find": "a", "with": TOKENS[second % len(TOKENS)]},
        {"op": "wrap-text", "id": node, "find": "b", "type": "em"},
    ]
    result = document.apply([operations[kind % len(operations)]], policy=TRUSTING)
    if result.ok:
        again = barkup.loads(barkup.dumps(result.document), format="markdown")
        undone = again.apply(json.loads(json.dumps(result.inverse)), policy=TRUSTING)
        assert undone.ok, (text, undone.issues)
        assert barkup.dumps(undone.document) == text


if __name__ == "__main__":
    atheris.Setup(sys.argv, check)
    atheris.Fuzz()
