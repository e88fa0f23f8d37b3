"""Made-up edits of made-up documents, read back by markdown-it-py, and undone."""

import json
from pathlib import Path
from random import Random

import pytest

import barkup
from barkup.document.nodes import text_of
from tests.formats.markdown.kit import (
    OPERATIONS,
    ORACLE,
    applied,
    assert_sound,
    load,
    made_up_document,
    made_up_operation,
    new_words,
    outlines,
)

DOCS = sorted((Path(__file__).parents[3] / "docs").rglob("*.md"))


@pytest.fixture(scope="module")
def examples(shared):
    lines = (shared / "conformance/commonmark.jsonl").read_text("utf-8").splitlines()
    return [json.loads(line)["markdown"] for line in lines]


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_an_empty_patch_is_the_identity_on_the_commonmark_examples(examples, newline):
    for text in (each.replace("\n", newline) for each in examples):
        assert barkup.dumps(load(text).apply([]).document) == text


def test_the_commonmark_examples_are_read_as_markdown_it_reads_them(examples):
    for text in examples:
        ours, theirs = outlines(load(text))
        assert ours == theirs, text


@pytest.mark.parametrize("seed", range(4))
def test_an_accepted_edit_reads_back_and_is_undone(seed):
    random, accepted = Random(seed), 0
    for _ in range(15):
        document = load(made_up_document(random))
        for _ in range(6):
            result = document.apply([made_up_operation(random, document, OPERATIONS)])
            if result.ok:
                assert_sound(document, result)
                ours, theirs = outlines(result.document)
                assert ours == theirs
                document, accepted = result.document, accepted + 1
    assert accepted > 35


@pytest.mark.parametrize("text", ["x\n", "# x\n", "> 1. x\n", "|x|\n|-|\n", "[x](/a)\n\n[r]: /r\n"])
def test_any_new_words_stay_words(text):
    random, document = Random(1), load(text)
    node = [each for each in document if text_of(each) == "x"][-1]
    for words in filter(str.strip, (new_words(random) + new_words(random) for _ in range(80))):
        result = document.apply([{"op": "set-text", "id": node.id, "text": words}])
        (inline,) = (t for t in ORACLE.parse(barkup.dumps(result.document)) if t.type == "inline")
        said = [t.content or " " for t in inline.children if t.type in ("text", "softbreak")]
        assert "".join(said).split() == words.split()


@pytest.mark.parametrize(
    ("text", "words", "kind", "expected"),
    [
        ("a~~bc~~", "b", "code", "a<del>`b`c</del>"),
        ("~~bc~~d", "c", "code", "<del>b`c`</del>d"),
        ("a~~bc~~", "b", "strong", "a<del>**b**c</del>"),
        ("a(b) c", "(b)", "del", "a<del>(b)</del> c"),
        ("a**b** c", "b c", "del", "a<del>**b** c</del>"),
        ("a ~~bc~~.", "b", "code", "a ~~`b`c~~."),
        ("a~~bcd~~", "c", "code", "a~~b`c`d~~"),
    ],
)
def test_strikethrough_stays_one_that_github_reads(text, words, kind, expected):
    document = load(text)
    result = document.apply(
        [{"op": "wrap-text", "id": document.root.children[0].id, "find": words, "type": kind}]
    )
    assert barkup.dumps(result.document) == expected
    assert "~~" not in ORACLE.render(expected)
    assert_sound(document, result)


def test_tildes_that_github_showed_before_are_left_alone():
    document = load("a~~(b)~~ c")
    result = applied(document, {"op": "replace-text", "id": "@c", "find": "c", "with": "d"})
    assert barkup.dumps(result.document) == "a~~(b)~~ d"


def test_a_node_replaced_with_its_own_view_changes_no_byte():
    random = Random(2)
    for _ in range(40):
        text = made_up_document(random)
        document = load(text)
        result = document.apply(
            [{"op": "replace-node", "id": document.root.id, "with": barkup.view(document)}]
        )
        assert barkup.dumps(result.document) == text


@pytest.mark.parametrize("row", ["- item {}\n", "{}. item\n", "| {} | b |\n", "words {}\n\n"])
def test_long_lists_and_tables_are_checked_where_they_change(row):
    random = Random(3)
    head = "| a | b |\n|---|---|\n" * row.startswith("|")
    document = load(head + "".join(row.format(number) for number in range(1, 52)))
    results = [document.apply([made_up_operation(random, document, OPERATIONS)]) for _ in range(25)]
    accepted = [result for result in results if result.ok]
    assert len(accepted) > 6
    for result in accepted:
        assert_sound(document, result)


def test_the_diff_of_two_files_gives_the_second():
    random = Random(4)
    for _ in range(30):
        document = load(made_up_document(random))
        result = document.apply([made_up_operation(random, document, OPERATIONS)])
        wanted = barkup.dumps(result.document if result.ok else document)
        patched = document.apply(barkup.diff(document, load(wanted)))
        assert barkup.dumps(patched.document) == wanted


def edit_and_undo(data):
    document = load(data)
    first, second, *_, last = (node for node in document.root.children if node.type == "p")
    word = max(next(run.text for run in first.children if run.text).split(), key=len)
    patch = [
        {"op": "replace-text", "id": first.id, "find": word, "with": "*new*", "occurrence": 1},
        {"op": "insert", "content": "<h2>Added</h2><p>A <b>bold</b> claim</p>", "after": first.id},
        {"op": "move", "id": last.id, "before": first.id},
        {"op": "remove", "id": second.id},
    ]
    result = document.apply(patch)
    assert result.ok, result.issues
    assert "\\*new\\*" in barkup.dumps(result.document)
    assert_sound(document, result)


@pytest.mark.parametrize("path", DOCS, ids=lambda path: path.name)
def test_our_own_docs_are_edited_and_restored(path):
    edit_and_undo(path.read_bytes() + b"\nOne.\n\nTwo.\n\nThree.\n")


@pytest.mark.parametrize("codec", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_real_readme_is_edited_and_restored(shared, codec):
    text = (shared / "documents/starter-kit.md").read_text("utf-8")
    edit_and_undo(text.replace("\n", "\r\n" if codec != "utf-8" else "\n").encode(codec))


def test_an_inverse_cannot_smuggle_in_what_its_nodes_do_not_say():
    document = load("a\n\nb\n")
    result = document.apply([{"op": "remove", "id": document.root.children[1].id}])
    forged = json.dumps(result.inverse).replace("\\n\\n", "\\n\\n<script>go()</script>\\n\\n")
    assert "script" in forged
    undone = result.document.apply(json.loads(forged))
    assert not undone.ok or "script" not in barkup.dumps(undone.document)


@pytest.mark.parametrize(
    ("data", "reason"),
    [
        (b">" * 5000, "too-deep"),
        (b"<b>" * 900 + b"a" + b"</b>" * 900, "too-deep"),
        (b"caf\xe9", "bad-encoding"),
        (b"|a" * 1000 + b"\n" + b"|-" * 1000 + b"\n" + b"|a\n" * 270, "too-large"),
    ],
)
def test_what_cannot_be_read_is_refused_by_its_cause(data, reason):
    with pytest.raises(barkup.DocumentError) as caught:
        load(data)
    assert caught.value.issues[0].reason == reason


def test_the_deepest_document_can_be_edited():
    document = load("> " * 100 + "<b>" * 95 + "a" + "</b>" * 95)
    result = document.apply(
        [{"op": "replace-text", "id": document.root.id, "find": "a", "with": "*"}]
    )
    assert_sound(document, result)
