"""Links, comments and attributes stay with their own words, and a loss is told truly."""

import json

import pytest

import barkup
from barkup import Policy
from tests.core.test_rich_text import applied, node, op, words


def mark(type, **attrs):
    return {"type": type, "attrs": attrs}


def text(words, *marks):
    return {"type": "text", **({"marks": list(marks)} if marks else {}), "text": words}


def block(*content, type="paragraph", id="a", **attrs):
    return {"type": type, "attrs": {"id": id, **attrs}, "content": list(content)}


def doc(*blocks):
    return json.dumps({"type": "doc", "content": blocks})


ONE, TWO = mark("link", href="/1"), mark("link", href="/2")
NOTE, OTHER_NOTE = mark("comment", threadId="t1"), mark("comment", threadId="t2")
EDITS = {
    "links that change places and words": (
        "<p id=a><a href=/1>red car</a> and then also <a href=/2>blue car</a></p>",
        node("<a>a blue car</a> and then also <a>a red car</a>"),
        "<p id=a><a href=/2>a blue car</a> and then also <a href=/1>a red car</a></p>",
    ),
    "links that change places and case": (
        "<p id=a><a href=/1>Tea</a> is sold with <a href=/2>jam</a></p>",
        node("<a>Jam</a> is sold with <a>tea</a>"),
        "<p id=a><a href=/2>Jam</a> is sold with <a href=/1>tea</a></p>",
    ),
    "items that change places and words": (
        "<ul id=a><li id=x>Tea&nbsp;time</li><li id=y>Jam break</li></ul>",
        node("<ul><li>Jam break now</li><li>Tea time now</li></ul>"),
        "<ul id=a><li id=y>Jam break now</li><li id=x>Tea&nbsp;time now</li></ul>",
    ),
    "a link without an address is the old one": (
        "<p id=a>See <a href=/1>one</a>.</p>",
        node('<a href="/9">Go</a> see <a>uno</a>.'),
        '<p id=a><a href="/9">Go</a> see <a href=/1>uno</a>.</p>',
    ),
    "a comment outlives the bold around it": (
        "<p id=a>x <b>y<!--c--></b></p>",
        node("x z"),
        "<p id=a>x<!--c--> z</p>",
    ),
    "a line break ends a word": (
        "<p id=a>the<br>rapist therapist</p>",
        words("therapist", "doctor", all=True),
        "<p id=a>the<br>rapist doctor</p>",
    ),
    "words added at the ends stay out of the links there": (
        "<p id=a><a href=/1>Tea</a> or <a href=/2><b>jam</b></a></p>",
        words("Tea or jam", "Buy Tea or jam now"),
        "<p id=a>Buy <a href=/1>Tea</a> or <a href=/2><b>jam</b></a> now</p>",
    ),
    "words added within a link join it": (
        "<p id=a>See <a href=/1>the map</a></p>",
        words("See the", "See the new"),
        "<p id=a>See <a href=/1>the new map</a></p>",
    ),
    "an element with an id outlives its words": (
        "<p id=a>x <span id=k>y</span> z</p>",
        words("y", ""),
        "<p id=a>x <span id=k></span> z</p>",
    ),
    "marks that change places": (
        doc(block(text("one", ONE), text(" and then "), text("two", TWO))),
        node("<link>two</link> and then <link>one</link>"),
        doc(block(text("two", TWO), text(" and then "), text("one", ONE))),
    ),
    "comments that change places and words": (
        doc(block(text("tea", NOTE), text(" and then "), text("jam", OTHER_NOTE))),
        node("<comment>a jam</comment> and then <comment>a tea</comment>"),
        doc(block(text("a jam", OTHER_NOTE), text(" and then "), text("a tea", NOTE))),
    ),
    "words added at the end stay out of the mark there": (
        doc(block(text("See "), text("one", ONE))),
        words("See one", "See one now"),
        doc(block(text("See "), text("one", ONE), text(" now"))),
    ),
    "a heading keeps the paragraph's alignment": (
        doc(block(text("x"), textAlign="center")),
        node('<heading id="a" level="2"/>'),
        doc(block(text("x"), type="heading", textAlign="center", level=2)),
    ),
    "a tree's node of a new type keeps its attributes": (
        '{"type":"r","id":"r","children":[{"type":"s","id":"a","attributes":{"n":1}}]}',
        node('<div data-type="z" id="a"/>'),
        '{"type":"r","id":"r","children":[{"type":"z","id":"a","attributes":{"n":1}}]}',
    ),
}


def edited(source, *patch, **options):
    return applied(source, *patch, format="html" if source[0] == "<" else None, **options)


@pytest.mark.parametrize("name", EDITS)
def test_what_stays_keeps_what_it_had(name):
    source, operation, right = EDITS[name]
    result = edited(source, operation)
    assert barkup.dumps(result.document) == right
    assert not result.warnings


def test_all_never_joins_two_blocks():
    result = edited("<div id=a><p>a</p><p>b</p></div>", words("ab", "ac", all=True))
    assert result.issues[0].reason == "no-match"


def test_a_link_cannot_be_inside_another():
    markup = '<link href="/1">x <link href="/2">y</link></link>'
    assert edited(doc(block(text("x y"))), node(markup)).issues[0].reason == "bad-markup"


def test_a_blank_line_at_the_edge_of_the_new_words_is_refused():
    (issue,) = edited("<p id=a>x. y</p>", words(". ", ".\n\n")).issues
    assert issue.reason == "blank-line"


@pytest.mark.parametrize(
    ("source", "operation", "lost"),
    [
        (doc(block(text("x", NOTE))), node('<comment threadId="t2">x</comment>'), ['comment "t1"']),
        (doc(block(text("x", NOTE)), block(text("y", NOTE), id="b")), node("x"), []),
        ("<p id=a><a href=/1>x</a> <a href=/1>y</a></p>", node("<a>x y</a>"), []),
        ("<p id=a><a href=/1>x</a> <a href=/1>y</a></p>", node("<a>x</a> y"), ['link "/1"']),
        ("<p id=a><a name=top></a>x</p>", node("x"), ['id "top"']),
        ("<p id=a>x<span conref=b#c></span></p>", op("set-text", text="x"), ['link "b#c"']),
    ],
)
def test_a_loss_is_told_just_when_there_is_one(source, operation, lost):
    issues = edited(source, operation, policy=Policy(refuse_losses=True)).issues
    assert [each.message for each in issues] == [f"The edit takes away the {n}." for n in lost]
