"""Quoted edits of a file's own text."""

import json
import random
import re
from pathlib import Path

import pytest

import barkup
from barkup import Policy
from barkup.document.nodes import first_difference
from barkup.editing.reply.blocks import written_block
from barkup.patch.quoting.hunks import changes_between, quotes_for
from barkup.patch.quoting.matching import Replacement
from barkup.patch.quoting.splicing import EditedText, spliced

SAMPLES = Path(__file__).parents[1] / "guarantees"
TEXT_FILES = [
    "page.html",
    "topic.dita",
    "confluence.xml",
    "readme.md",
    "compose.yml",
    "settings.json",
    "tree.json",
]
ANYTHING = Policy(allow_scripts=True, tolerate_existing=True)


def replace(old, new, **more):
    return {"op": "replace", "old": old, "new": new, **more}


def edited(text, format, *patch, **options):
    """Send a patch as a model's reply. Gives the new text, or the reason of the rejection."""
    reply = patch[0] if isinstance(patch[0], str) else json.dumps(patch)
    result = barkup.apply_reply(barkup.loads(text, format=format), reply, **options)
    return barkup.dumps(result.document) if result.ok else result.issues[0].reason


def random_edit(text, dice):
    """A stretch of the text by its occurrence, and what may take its place."""
    edges = [found.start() for found in re.finditer(r"\b|(?m:^)|(?=<)|(?<=>)", text)]
    first = dice.randrange(len(edges) - 1)
    start, end = edges[first], edges[min(len(edges) - 1, first + dice.choice([1, 1, 2, 5, 12]))]
    if dice.random() < 0.4:
        start, end = text.rfind("\n", 0, start) + 1, text.find("\n", end) + 1 or len(text)
    old, elsewhere = text[start:end], dice.choice(text.splitlines(keepends=True))
    new = dice.choice(["", "zebra", old + old, old + elsewhere, old.upper(), f"{old} é😀"])
    places = [found.start() for found in re.finditer(re.escape(old), text)]
    if not old or start not in places or "\r" in old + new + text[start - 1]:
        return random_edit(text, dice)
    return replace(old, new, occurrence=places.index(start) + 1), Replacement(start, end, new)


def random_edits(name, count=120):
    document, dice = barkup.load(SAMPLES / name), random.Random(name)
    text = barkup.dumps(document)
    for _ in range(count):
        operation, splice = random_edit(text, dice)
        yield document, text, operation, splice


@pytest.mark.parametrize("name", TEXT_FILES)
def test_an_accepted_edit_gives_the_spliced_text_and_is_undone(name):
    accepted = 0
    for document, text, operation, splice in random_edits(name):
        result = document.apply([operation], policy=ANYTHING)
        if not result.ok:
            assert result.issues[0].line is not None, result.issues
            continue
        accepted += 1
        data = barkup.dump_bytes(result.document)
        saved = barkup.loads(data, format=document.format)
        assert barkup.dumps(result.document) == spliced(text, [splice])
        assert first_difference(result.document.root, saved.root) is None
        assert len({node.id for node in result.document}) == len(saved) == len(result.document)
        for node in result.document:
            assert result.document.node(node.id) is node
            assert all(result.document.parent(n.id) is node for n in node.children if n.id)
        for version in result.document, saved:
            undone = version.apply(json.loads(json.dumps(result.inverse)), policy=ANYTHING)
            assert barkup.dump_bytes(undone.document) == barkup.dump_bytes(document), operation
    assert accepted > 10


@pytest.mark.parametrize("name", TEXT_FILES)
def test_replacing_a_stretch_with_itself_changes_no_byte(name):
    for document, text, operation, _ in random_edits(name, 40):
        result = document.apply([operation | {"new": operation["old"]}], policy=ANYTHING)
        assert barkup.dumps(result.document) == text


@pytest.mark.parametrize("name", TEXT_FILES)
def test_a_locked_node_keeps_its_text_and_the_rest_keep_their_ids(name):
    dice = random.Random(name)
    for document, text, operation, splice in random_edits(name):
        spans, node = document.format.spans(document), dice.choice(list(document)[1:])
        policy = Policy(locked=[node], allow_scripts=True, tolerate_existing=True)
        result = document.apply([operation], policy=policy)
        start, end = spans[node.id]
        if result.ok and start < end:
            now = document.format.spans(result.document)[node.id]
            assert barkup.dumps(result.document)[slice(*now)].split() == text[start:end].split()
        if (free := document.apply([operation], policy=ANYTHING)).ok:
            apart = (
                n for n, span in spans.items() if span.end < splice.start or span.start > splice.end
            )
            assert all(each in free.document for each in apart), operation


@pytest.mark.parametrize("name", TEXT_FILES)
def test_an_edit_with_a_base_is_stale_or_keeps_both_changes(name):
    merges, edits = 0, random_edits(name, 240)
    for (document, text, ours, our_splice), (_, _, theirs, their_splice) in zip(
        edits, edits, strict=True
    ):
        other = document.apply([theirs], policy=ANYTHING)
        first, second = sorted([our_splice, their_splice])
        # Where one inserts a copy of its neighbour, the place of the change is a matter of taste.
        if not other.ok or "\n" not in text[first.end : second.start].strip():
            continue
        current = barkup.loads(barkup.dump_bytes(other.document), format=document.format)
        if (result := current.apply([ours], base=document, policy=ANYTHING)).ok:
            merges += 1
            assert barkup.dumps(result.document) == spliced(text, [first, second]), (ours, theirs)
    assert merges or "\n" not in text.strip()


def test_edits_of_edits_are_traced_to_the_original():
    dice = random.Random(0)
    for _ in range(300):
        edits = EditedText(original := "".join(dice.choices("abc\n", k=20)))
        for index in range(4):
            cuts = sorted(dice.sample(range(len(edits.text) + 1), min(4, len(edits.text) + 1)))
            pairs = zip(cuts[::2], cuts[1::2], strict=False)
            edits.apply([Replacement(*each, "X" * dice.randrange(4)) for each in pairs], index)
        whole = [Replacement(*n.old, edits.text[slice(*n.new)]) for n in edits.quoted()]
        assert spliced(original, whole) == edits.text
        text = original
        for each in quotes_for(original, changes_between(original, edits.text)):
            assert text.find(each["old"]) == text.rfind(each["old"]) >= 0
            text = text.replace(each["old"], each["new"])
        assert text == edits.text


YAML = (
    "db:\n  host: a # ours\n  port: 1\nitems:\n  - name: a\n    size: 1\n  - name: b\n    size: 2\n"
)
RECORDS = '[\n  {"a": 1, "b": 2},\n  {"a": 3, "b": 4}\n]\n'
PROSE = "# Title\n\nOne. Two. Three.\n\nMiddle\n\nLast [link][r].\n\n- a\n- b\n\n[r]: /x\n"
PAGE = '<p>One <!-- x --> two.</p>\n<p class="a" title="b">Three.</p>\n'


@pytest.mark.parametrize(
    ("text", "format", "old", "new"),
    [
        (YAML, "yaml", "items:", "  user: u\nitems:"),
        (YAML, "yaml", "  - name: b", "  - name: z\n    size: 0\n  - name: b"),
        (YAML, "yaml", "    size: 2", "    size: 2\n---\nkind: Job"),
        (YAML, "yaml", "db:", "database:"),
        ("a: 1\nb: 2\n", "yaml", "1", "[1, 3]"),
        ("a:\n  x: 1\nb: 2\n", "yaml", "  x: 1\n", ""),
        ('{"a": [1], "b": 2}', "json-data", "[1]", "null"),
        ("- a\n- b\n- c\n", "markdown", "- b", "  - b"),
        ("- a\n- b\n- *c*\n", "markdown", "- b", "- b\n\n  More."),
        ("- a\n- b\n\n  More.\n- *c*\n", "markdown", "\n\n  More.", ""),
        ("<r><para>One two</para></r>", "xml", "<para>One two</para>", "<p>One two</p>"),
        (YAML, "yaml", "# ours", "# theirs"),
        (RECORDS, "json-data", '"b": 4', '"b": 4},\n  {"a": 5, "b": 6'),
        (PROSE, "markdown", " Two.", "\n\nTwo."),
        (PROSE, "markdown", "Three.\n\nMiddle", "Three. Middle"),
        (PROSE, "markdown", "# Title", "## Title"),
        (PROSE, "markdown", "Middle", "> Middle"),
        ("One *and* two.\n\nEnd.\n", "markdown", "One", "- One"),
        ("One and\ntwo.\n\nEnd.\n", "markdown", "One", "> One"),
        ("1. One *and* two.\n\nEnd.\n", "markdown", "1. One", "One"),
        (PROSE, "markdown", "/x", "/y"),
        (PROSE, "markdown", "- b", "- b\n- c"),
        (PROSE, "markdown", "- a\n- b", "1. a\n2. b"),
        ("See [this].\n\nEnd.\n", "markdown", "End.", "End.\n\n[this]: /x"),
        (PAGE, "html", " two.", "</p>\n<p>two."),
        (PAGE, "html", PAGE, f"<div>\n{PAGE}</div>\n"),
        ("<!doctype html><p>a", "html", "doctype", "DOCTYPE"),
        ("", "markdown", "", "# New\n"),
    ],
)
def test_an_edit_may_restructure_what_it_quotes(text, format, old, new):
    assert edited(text, format, replace(old, new)) == text.replace(old, new)


@pytest.mark.parametrize(
    ("text", "format", "old", "new", "line"),
    [
        (YAML, "yaml", "  - name: a", "  - name: a\n  - name: z", 6),
        (YAML, "yaml", "  - name: b\n", "", 8),
        ("a:\n  x: 1\nb:\n  y: 2\n", "yaml", "b:\n", "", 4),
        (PROSE, "markdown", "\nMiddle\n\n", "", 7),
        (PROSE, "markdown", "Middle", "```\nMiddle", 7),
        (PROSE, "markdown", "Middle\n\n", "Middle\n\nNew\n", 7),
        (PROSE, "markdown", "[r]: /x\n", "", 7),
        ("One two.\n\n  End.\n", "markdown", "One", "- One", 3),
        ("One two.\n  - End.\n", "markdown", "One", "- One", 1),
        (PROSE, "markdown", "Three.", "Three.\n---", 3),
        ("a: 1\nb: 2\n", "yaml", " 1\n", "\n  x: 1\n  ", 2),
        (PAGE, "html", "<p>", "<p><!-- ", 1),
        (PAGE, "html", "<p>", "<div><p>", 1),
    ],
)
def test_an_edit_may_not_change_what_it_does_not_quote(text, format, old, new, line):
    result = barkup.loads(text, format=format).apply([replace(old, new)])
    assert (result.issues[0].reason, result.issues[0].op_index) in [
        ("beyond-quote", 0),
        ("syntax-error", 0),
    ]
    assert result.issues[0].reason == "syntax-error" or result.issues[0].line == line


@pytest.mark.parametrize(
    ("text", "old", "new", "right"),
    [
        (
            "It\u2019s  open\nat nine — sharp.\n",
            "It's open at nine - sharp",
            "It's open at ten - sharp",
            "It\u2019s  open\nat ten — sharp.\n",
        ),
        ("Cafe\u0301 opens.\n", "Café opens", "Café closes", "Cafe\u0301 closes.\n"),
        (
            "- a\n    - b\n    - c\n",
            "- b\n- c",
            "- b\n- x\n- c",
            "- a\n    - b\n    - x\n    - c\n",
        ),
        ("- a\n  - b\n  - c\n", "    - b\n", "", "- a\n  - c\n"),
        ("Go **now** please.\n", "Go now please", "Leave now please", "Leave **now** please.\n"),
    ],
)
def test_a_reply_may_be_a_little_off(text, old, new, right):
    assert edited(text, "markdown", replace(old, new)) == right


def test_a_programs_quote_is_exact():
    document = barkup.loads("It\u2019s open.\n", format="markdown")
    assert document.apply([replace("It's", "It is")]).issues[0].reason == "no-match"


def test_issues_show_the_nearest_passage_or_the_lines():
    document = barkup.loads("Wait.\n\nThe fee is 15 pounds.\n\nWait.\n", format="markdown")
    near, several = document.apply([replace("fee is 16 pounds", ""), replace("Wait", "")]).issues
    assert (near.line, near.hint.splitlines()[-1]) == (3, "The fee is 15 pounds.")
    assert "lines 1 and 5" in several.message and several.to_dict()["line"] == 1


def test_edits_run_in_order_and_mix_with_operations_by_id():
    page = '<p id="a">One</p>\n<p id="b">One</p>\n<p id="c">Two</p>\n'
    patch = [
        replace("One", "Uno", id="b"),
        {"op": "move", "id": "c", "before": "a"},
        replace("Uno", "Eins"),
        {"op": "remove", "id": "a"},
    ]
    result = barkup.loads(page, format="html").apply(patch)
    assert barkup.dumps(result.document) == '<p id="c">Two</p>\n<p id="b">Eins</p>\n'
    assert [change.op_index for change in result.changes] == [0, 1, 2, 3]
    assert barkup.dumps(result.document.apply(result.inverse).document) == page
    twice = [replace('<p id="c">Two</p>\n', ""), {"op": "remove", "id": "a"}]
    assert edited(page, "html", *twice, policy=Policy(max_removals=1)) == "too-many-removals"


def test_guards_see_comments_and_spelling():
    def under(old, new, **policy):
        document = barkup.loads(YAML, format="yaml")
        ids = {key: [document.root.children[place]] for key, place in policy.items()}
        return document.apply([replace(old, new)], policy=Policy(**ids)).ok

    assert not under("port: 1", "port:   0x1", locked=0)
    assert not under("# ours", "# mine", locked=0)
    assert not under("# ours", "# mine", within=1)
    assert under("# ours", "# mine", within=0)
    assert under("items:", "other: 1\nitems:", locked=0)


def test_a_character_that_the_encoding_lacks_becomes_a_reference():
    page = '<meta charset="windows-1252"><p>Café</p>'.encode("cp1252")
    result = barkup.loads(page, format="html").apply([replace("Café", "Café ☕")])
    assert barkup.dump_bytes(result.document) == page.replace(b"</p>", b" &#x2615;</p>")
    assert not barkup.loads(page, format="html").apply([replace("windows-1252", "koi8-r")]).ok


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
@pytest.mark.parametrize(
    ("text", "format"),
    [(YAML, "yaml"), (PROSE, "markdown"), (RECORDS, "json-data"), (PAGE, "html")],
)
def test_a_mark_and_line_ends_are_kept(text, format, encoding):
    old = text[: text.index("\n") + 2]
    data = text.replace("\n", "\r\n").encode(encoding)
    result = barkup.loads(data, format=format).apply([replace(old, old.replace("\n", "\n\n", 1))])
    saved = barkup.dump_bytes(result.document)
    assert saved == text.replace("\n", "\n\n", 1).replace("\n", "\r\n").encode(encoding)
    assert (
        barkup.dump_bytes(barkup.loads(saved, format=format).apply(result.inverse).document) == data
    )


def test_an_undo_keeps_a_later_edit_elsewhere_and_never_overwrites_one():
    result = barkup.loads(PROSE, format="markdown").apply([replace("Middle", "Centre")])
    text = barkup.dumps(result.document)
    later = barkup.loads(text.replace("# Title", "# A longer title"), format="markdown")
    assert barkup.dumps(later.apply(result.inverse).document) == PROSE.replace(
        "Title", "A longer title"
    )
    clash = barkup.loads(text.replace("Centre", "Center"), format="markdown")
    assert clash.apply(result.inverse).issues[0].code == "stale-patch"


def test_groups_part_the_edits_and_keep_a_move_together():
    patch = [
        replace("Title", "Name"),
        replace("Middle\n\n", ""),
        replace("One", "Un"),
        replace("Three", "3"),
    ]
    result = barkup.loads(PROSE, format="markdown").apply(
        [*patch, replace("[r]: /x\n", "[r]: /x\n\nMiddle\n")]
    )
    assert [len(group.changes) for group in result.groups] == [1, 2, 2]
    assert barkup.dumps(result.keep([0]).document) == PROSE.replace("Title", "Name")


A_TO_B = written_block("a", "b")


@pytest.mark.parametrize(
    ("reply", "right"),
    [
        (f"```\n{A_TO_B}\n```".replace("\n", "\r\n"), "b\n\nc d\n"),
        ("1. First:\n   " + A_TO_B.replace("\n", "\n   "), "b\n\nc d\n"),
        (f"<think>\n{written_block('c', 'x')}\n</think>\n{A_TO_B}", "b\n\nc d\n"),
        (written_block("a", '[{"op": "remove"}] </think>'), '[{"op": "remove"}] </think>\n\nc d\n'),
        (
            f'{A_TO_B}\n[{{"op":"replace","old":"b","new":"e"}}]\n{written_block("e", "f")}',
            "f\n\nc d\n",
        ),
        (written_block("c d", ""), "a\n\n"),
        (written_block("d", "", "drops"), "a\n\nc \n"),
        (written_block("a", "Title\n====="), "Title\n=====\n\nc d\n"),
        (f"{A_TO_B}\n<<<<<<< SEA", "cut-off"),
        ('<<<<<<< SEARCH\na\n=======\n</think>[{"op":"remove","id":"text=c d"}]', "cut-off"),
        (A_TO_B.replace("=======\n", ""), "bad-block"),
        (A_TO_B.replace("b\n", "b\n=======\n"), "bad-block"),
        (f"{A_TO_B}\nc\n=======\nx\n>>>>>>> REPLACE", "bad-block"),
        (f"{A_TO_B} twice", "bad-block"),
        (written_block("a", "a"), "no-change"),
    ],
)
def test_blocks(reply, right):
    assert edited("a\n\nc d\n", "markdown", reply) == right


def test_a_block_prefers_whole_lines_and_may_quote_a_line_of_equals_signs():
    text = "Tea\n=======\n\nTea time\n\nTea\n"
    assert (
        edited(text, "markdown", written_block("Tea\n=======", "# Tea"))
        == "# Tea\n\nTea time\n\nTea\n"
    )
    assert edited(text, "markdown", written_block("Tea", "Rum")) == "several-matches"
    assert edited(text, "markdown", written_block("Tea", "Rum", "all")) == text.replace(
        "Tea", "Rum"
    )
    assert edited(text[13:], "markdown", written_block("Tea", "Rum")) == "Tea time\n\nRum\n"


@pytest.mark.parametrize("line_end", [" \n", "  \n", "  \r\n"])
def test_spaces_after_every_line_of_a_block_stay_out_of_the_document(line_end):
    block = written_block("One.", "One.\nTwo.") + "\n"
    assert edited("One.\n", "text", block.replace("\n", line_end)) == "One.\nTwo.\n"


def test_spaces_after_one_line_of_a_block_are_kept():
    assert edited("One.\n", "markdown", written_block("One.", "One.  \nTwo.")) == "One.  \nTwo.\n"


@pytest.mark.parametrize(
    ("format", "text", "old", "added", "saved"),
    [
        ("yaml", "db:\n  host: a\n  port: 1\n", "host: a", "user: u", "  user: u"),
        ("yaml", "db:\n  port: 1\n", "port: 1", "  user: u", "  user: u"),
        ("yaml", "a:\n  - x\nb: 1\n", "- x", "- y", "  - y"),
        ("yaml", "job:\n  run: |\n    make\n", "make", "  timeout: 10", "  timeout: 10"),
        ("yaml", "a:\n  - run: |\n      make\n", "make", "  - run: go", "  - run: go"),
        ("html", "<ul>\n  <li>a</li>\n</ul>\n", "<li>a</li>", "<li>b</li>", "  <li>b</li>"),
        ("html", "<div><p>a\n  b</p>\n</div>\n", "b</p>", "<p>c</p>", "  <p>c</p>"),
        ("markdown", "- a\n  - b\n", "- b", "- c", "  - c"),
        ("text", "if a:\n    x()\n\n    z()\n", "x()", "y()", "    y()"),
        ("yaml", "db:\n  port: 1\n", "port: 1", "user: u", None),
        ("yaml", "volumes:\n  data:\n", "data:", "networks:\n  demo:", None),
        ("yaml", "a:\n  b:\n    data:\n", "data:", "  c: 1", None),
        ("yaml", "a:\n  b:\n    - name: x\n", "- name: x", "  run: y", None),
        ("markdown", "1. One\n   and more.\n", "and more.", "2. Two", None),
        ("markdown", "1. One\n   and more.\n", "and more.", "\n## Next", None),
        ("text", "def f():\n    return 1\n", "return 1", "\ndef g():\n    return 2", None),
    ],
)
@pytest.mark.parametrize("slip", ["", " "], ids=["exact", "loose"])
def test_lines_after_a_quote_without_its_indentation(format, text, old, added, saved, slip):
    block = written_block(old + slip, f"{old}{slip}\n{added}")
    expected = text.replace(old, f"{old}\n{saved}") if saved else "unclear-indentation"
    assert edited(text, format, block).replace(" \n", "\n") == expected


@pytest.mark.parametrize(
    ("format", "text"),
    [
        ("markdown", "Click the **Chat** button now.\n"),
        ("html", "<p>Click the <b>Chat</b> button now.</p>"),
    ],
)
@pytest.mark.parametrize("new", ["The button now says CHAT", "Click the button now, in Chat"])
def test_reordered_plain_words_may_not_lose_their_formatting(format, text, new):
    old = "Click the Chat button now"
    assert edited(text, format, written_block(old, new)) == "lost-content"
    assert edited(text, format, written_block(old, new, "drops")).lower().count("chat") == 1


def test_formatted_words_may_go_or_stay_while_others_move():
    text, old = "Click the **Chat** button now.\n", "Click the Chat button now"
    assert (
        edited(text, "markdown", written_block(old, "Now click the button"))
        == "Now click the button.\n"
    )
    assert "**Chat**" in edited(text, "markdown", written_block(old, "Now click the Chat button"))


def test_the_quote_that_the_hint_gives_settles_the_indentation():
    document = barkup.loads("db:\n  port: 1\n", format="yaml")
    refused = barkup.apply_reply(document, written_block("port: 1", "port: 1\nuser: u"))
    old = refused.issues[0].hint.splitlines()[-1]
    result = barkup.apply_reply(document, written_block(old, f"{old}\nuser: u"))
    assert barkup.dumps(result.document) == "db:\n  port: 1\nuser: u\n"
