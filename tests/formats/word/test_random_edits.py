"""Random edits of generated and real Word files, checked by other people's code."""

import random
import re
import shutil
import subprocess
from collections import Counter

import pytest

import barkup
from barkup.document.nodes import text_of
from barkup.formats.word.nodes import PARAGRAPHS
from tests.formats.word.files import checked, docx, p, real_files, replace, run, sample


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


def randomly_edited(data, seed, count):
    """Make some edits, one after the other, each of which is checked. Some may be refused."""
    rng, accepted = random.Random(seed), 0
    for _ in range(count):
        document = barkup.loads(data)
        result = document.apply([random_operation(document, rng) for _ in range(rng.randint(1, 2))])
        if result.ok:
            data, accepted = checked(data, result), accepted + 1
    assert accepted
    return data


def audit(data, path):
    validator = pytest.importorskip("openxml_audit").OpenXmlValidator(max_errors=0)
    path.write_bytes(data)
    return Counter(error.description for error in validator.validate(path).errors)


def new_errors(before, after, path):
    # A new paragraph takes a neighbour's properties, and so repeats any fault in those.
    return audit(after, path).keys() - audit(before, path).keys()


@pytest.mark.parametrize("seed", range(6))
def test_a_generated_file_gains_no_error(seed, tmp_path):
    data = randomly_edited(sample(), seed, 25)
    assert not new_errors(sample(), data, tmp_path / "a.docx")


@pytest.mark.parametrize("path", real_files())
def test_a_real_file_gains_no_error(path, tmp_path):
    data = path.read_bytes()
    assert barkup.dump_bytes(barkup.loads(data)) == data
    assert not new_errors(data, randomly_edited(data, 1, 5), tmp_path / "a.docx")


def test_the_audit_finds_a_planted_error(tmp_path):
    good, bad = (docx(p(run("a", order))) for order in ("<w:b/><w:i/>", "<w:b/><w:nonsense/>"))
    assert new_errors(good, bad, tmp_path / "a.docx")


def by_pandoc(data, changes="accept"):
    command = ["pandoc", "-f", "docx", "-t", "plain", "--wrap=none", f"--track-changes={changes}"]
    return subprocess.run(command, input=data, capture_output=True, check=True).stdout.decode()


@pytest.mark.skipif(not shutil.which("pandoc"), reason="pandoc is not installed.")
def test_pandoc_reads_the_edit_and_the_other_revisions():
    data = sample()
    edits = [replace("thirty", "sixty"), replace("twelve long", "twelve very long")]
    saved = checked(data, barkup.loads(data).apply(edits))
    assert "Pay within sixty days." in by_pandoc(saved)
    assert "Notice is twelve very long days." in by_pandoc(saved)
    assert "Notice is tenvery days." in by_pandoc(saved, "reject")
