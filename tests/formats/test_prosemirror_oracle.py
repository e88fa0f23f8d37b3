"""Our verdicts beside those of prosemirror-model and Tiptap's StarterKit."""

import json
import random
import shutil
import subprocess
from collections import Counter
from html import escape
from itertools import product
from pathlib import Path

import pytest

from barkup.formats import Grammar, dumps, load, loads
from barkup.formats.files import shipped
from barkup.grammar.content import Content

ORACLE = Path(__file__).parent / "prosemirror_oracle"
NOTES = shipped("corpus") / "documents" / "meeting-notes.tiptap.json"
KIT = Grammar.load("tiptap")
TYPES = [*KIT.types, "table"]
MARKS = [*KIT.marks, "highlight"]

pytestmark = [
    pytest.mark.skipif(not shutil.which("node"), reason="Node is not installed"),
    pytest.mark.skipif(
        not (ORACLE / "node_modules").is_dir(),
        reason="run: npm install --no-package-lock --prefix tests/formats/prosemirror_oracle",
    ),
]


def ask(documents=(), expressions=(), sequences=()):
    question = {"documents": documents, "expressions": expressions, "sequences": sequences}
    command = ["node", ORACLE / "oracle.js"]
    run = subprocess.run(command, input=json.dumps(question).encode(), capture_output=True)
    assert run.returncode == 0, run.stderr.decode()
    return json.loads(run.stdout)


def new_node(rng, depth=0):
    node = {"type": rng.choice(["paragraph", "listItem", rng.choice([*TYPES, "text", "bold"])])}
    if rng.random() < 0.5:
        node["text"] = "new words"
    elif depth < 2:
        node["children"] = [new_node(rng, depth + 1) for _ in range(rng.randrange(3))]
    return node


def operation(rng, document):
    node, other = rng.choices(list(document), k=2)
    holder = rng.choice([each for each in document if any(run.text for run in each.children)])
    text = "".join(run.text or "" for run in holder.children)
    find = text[(start := rng.randrange(len(text))) : start + rng.randint(4, 30)]
    placement = {rng.choice(["before", "after", "parentId"]): other.id}
    tag, block = rng.choice([*MARKS, "hardBreak"]), rng.choice(["paragraph", rng.choice(TYPES)])
    head, _, tail = text.partition(find)
    words = f"{escape(head)}<{tag}>{escape(find)}</{tag}>{escape(tail)}"
    marked = rng.choice([each for each in document if any(run.marks for run in each.children)])
    run = rng.choice([run for run in marked.children if run.marks])
    return rng.choice(
        [
            {"op": "copy", "id": node.id, **placement},
            {"op": "insert", "content": f"<{block}>{words}</{block}>", **placement},
            {"op": "replace-node", "id": holder.id, "with": words},
            {"op": "replace-node", "id": node.id, "with": f"<{block}>{words}</{block}>" * 2},
            {"op": "unwrap-text", "id": marked.id, "find": run.text, "type": run.marks[0].type},
            {"op": "remove", "id": node.id},
            {"op": "move", "id": node.id, **placement},
            {"op": "insert", "node": new_node(rng), **placement},
            {"op": "set-type", "id": node.id, "type": rng.choice(TYPES)},
            {"op": "set-text", "id": node.id, "text": rng.choice(["", "words"])},
            {"op": "replace-text", "id": holder.id, "find": find, "with": rng.choice(["", "x"])},
            {"op": "wrap-text", "id": holder.id, "find": find, "type": rng.choice(MARKS)},
        ]
    )


def without_attributes(node):
    lists = {key: node[key] for key in ("content", "marks") if key in node}
    inner = {key: [without_attributes(each) for each in items] for key, items in lists.items()}
    return {"type": node["type"], "text": node.get("text"), **inner}


def test_generated_edits_get_the_editors_verdict():
    # A grammar that checks nothing shows what each patch would have saved.
    lenient = Grammar.load("tiptap")
    lenient.check_nodes = lenient.check_document = lambda *arguments: ()
    strict, unchecked, rng = load(NOTES, KIT), load(NOTES, lenient), random.Random(5)
    cases = []
    while len(cases) < 600:
        patch = [operation(rng, strict) for _ in range(rng.randint(1, 2))]
        if result := unchecked.apply(patch):
            # The editor drops an attribute that a type lacks, without a word. We refuse it.
            issues = strict.apply(patch).issues
            faults = [issue.reason for issue in issues if issue.code != "unknown-attribute"]
            cases.append((patch, faults, json.loads(dumps(result.document))))
    verdicts = ask([saved for _, _, saved in cases])["verdicts"]
    for (patch, faults, saved), verdict in zip(cases, verdicts, strict=True):
        assert verdict["valid"] == (not faults), (patch, faults, verdict.get("error"))
        if not faults:
            assert without_attributes(saved) == without_attributes(verdict["stored"]), patch
    seen = Counter(fault for _, faults, _ in cases for fault in faults or ["valid"])
    assert seen["valid"] > 100
    assert seen.keys() >= {
        *("too-few-children", "invalid-child", "wrong-order", "unexpected-text", "unknown-type"),
        *("mark-not-allowed", "conflicting-marks", "unknown-mark"),
    }


def test_stored_documents_get_the_editors_verdict():
    def block(kind, *marks, text="x"):
        run = {"type": "text", "text": text, "marks": [{"type": mark} for mark in marks]}
        return {"type": kind, "content": [run]}

    blocks = [
        ({"type": "bulletList", "content": []}, False),
        (block("paragraph", text=""), False),
        (block("codeBlock", "bold"), False),
        (block("paragraph", "bold", "bold"), False),
        (block("paragraph", "code", "link"), False),
        ({"type": "paragraph", "marks": [{"type": "bold"}]}, False),
        (block("paragraph", "italic", "bold"), True),
        ({"type": "paragraph", "content": [], "attrs": {"id": "p"}}, True),
        (
            {"type": "paragraph", "content": [{"type": "hardBreak", "marks": [{"type": "code"}]}]},
            True,
        ),
    ]
    documents = [{"type": "doc", "content": [each]} for each, _ in blocks]
    expected = [valid for _, valid in blocks]
    assert [verdict["valid"] for verdict in ask(documents)["verdicts"]] == expected
    assert [not loads(json.dumps(each), KIT).check() for each in documents] == expected


def test_the_shipped_grammar_and_example_are_starter_kits():
    notes = json.loads(NOTES.read_bytes())
    answer = ask([notes])
    real, ours = Grammar.from_dict(answer["grammar"]).declared, KIT.declared
    assert answer["verdicts"] == [{"valid": True, "stored": notes}]
    assert {name: content.expression for name, content in ours.content.items()} == {
        name: content.expression for name, content in real.content.items()
    }
    assert {name: set(types) for name, types in ours.groups.items()} == {
        name: set(types) for name, types in real.groups.items()
    }
    assert list(ours.marks) == list(real.marks)
    for part in ("roots", "allowed_marks", "excluded", "defaults"):
        assert getattr(ours, part) == getattr(real, part)


def expression(rng, depth=0):
    if depth == 3 or rng.random() < 0.3:
        return rng.choice("abcg") + rng.choice(["", "", "*", "+", "?"])
    parts = rng.choice([" ", " | "]).join(expression(rng, depth + 1) for _ in range(2))
    return f"({parts})" + rng.choice(["", "", "*", "+", "?", "{2}", "{1,2}", "{0,2}"])


def test_content_expressions_match_as_in_prosemirror():
    rng = random.Random(7)
    expressions = [expression(rng) for _ in range(200)] + ["", "a{2,}", "(a b){1,} c"]
    sequences = ["".join(each) for length in range(5) for each in product("abc", repeat=length)]
    meanings = {"a": "a", "b": "b", "c": "c", "g": "ab"}
    for source, real in zip(expressions, ask([], expressions, sequences)["matches"], strict=True):
        content = Content(source, meanings)
        assert [not any(content.mismatches(each)) for each in sequences] == real, source


def test_the_manual_gives_the_lines_that_export_a_grammar_here():
    tests = Path(__file__).parent
    manual = (tests.parents[1] / "docs/reference/editors.md").read_text()
    lines = manual.partition("```js\n")[2].partition("```")[0]
    assert "const grammar" in lines
    assert lines in (tests / "prosemirror_oracle" / "oracle.js").read_text()
