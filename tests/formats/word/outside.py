"""Random edits of a Word file, and the checkers of other people that judge the results."""

import re
import subprocess
import tempfile
from functools import cache
from pathlib import Path

import pytest

from barkup.document.nodes import text_of
from barkup.formats.word.nodes import PARAGRAPHS
from tests.formats.word.files import replace


def random_operation(document, rng):
    paragraphs = [node for node in document if node.type in PARAGRAPHS]
    node, other = (
        rng.choice([n for n in paragraphs if text_of(n)] or paragraphs),
        rng.choice(paragraphs),
    )
    words = re.findall(r"\w+(?: \w+)?", text_of(node)) or ["none"]
    found = {"id": node.id, "find": (word := rng.choice(words)), "occurrence": 1}
    alone = {"id": node.id, "find": word}
    quoted = {"id": node.id, "occurrence": 1}
    rows = [each for each in document if each.type == "tr"] or [node]
    row = rng.choice(rows)
    cells = "<td>new</td>" * len(row.children)
    tag = node.type
    return rng.choice(
        [
            {"op": "replace-text", **found, "with": " a <b> & c\t"},
            {"op": "replace-text", **found, "with": ""},
            {"op": "wrap-text", **alone, "type": rng.choice(["strong", "em", "u", "sup"])},
            {
                "op": "wrap-text",
                **alone,
                "type": "a",
                "attributes": {"href": "https://a.test/?a&b"},
            },
            {"op": "set-text", "id": node.id, "text": "All new\nwords."},
            {"op": "remove", "id": other.id},
            {"op": "remove", "id": row.id},
            {
                "op": "copy",
                "id": rng.choice([node, row]).id,
                "after": row.id if rng.random() < 0.5 else node.id,
            },
            {"op": "move", "id": node.id, "after": other.id},
            {"op": "insert", "after": row.id, "content": f"<tr>{cells}</tr>"},
            {
                "op": "insert",
                "after": other.id,
                "content": "<h2>Head</h2><p>Some <em>words</em></p>",
            },
            {"op": "insert", "before": other.id, "content": "<ol><li>one</li><li>two</li></ol>"},
            {"op": "insert", "after": other.id, "content": "<table><tr><td>x</td></tr></table>"},
            {"op": "replace-node", "id": node.id, "with": f"<h3>{word} stays</h3>"},
            replace(word, f"{word}</{tag}>\n<{tag}>", **quoted),
            replace(word, f"<strong>other</strong> {word}", **quoted),
            replace(f"</{tag}>\n<{tag}>", " ", occurrence=rng.randint(1, 5)),
        ]
    )


@cache
def audit(data):
    validator = pytest.importorskip("openxml_audit").OpenXmlValidator(max_errors=0)
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder) / "a.docx").write_bytes(data)
        return {error.description for error in validator.validate(path).errors}


def new_errors(before, after):
    # A new paragraph takes a neighbour's properties, and so repeats any fault in those.
    return audit(after) - audit(before)


def by_pandoc(data, changes="accept"):
    command = ["pandoc", "-f", "docx", "-t", "plain", "--wrap=none", f"--track-changes={changes}"]
    return subprocess.run(command, input=data, capture_output=True, check=True).stdout.decode()
