"""Tracked changes and comments, in Tiptap's JSON and in HTML."""

import json
import re
from itertools import permutations

import pytest

import barkup
from barkup import Policy
from barkup.document.nodes import text_of
from tests.formats.random_edits import Writer
from tests.formats.test_steps import edited, lost_words, needs_node

DATE = "2030-01-31T09:00:00Z"
ANA, DANA = (Policy(track=name, track_date=DATE) for name in ("Ana", "Dana"))
KINDS = ["tiptap", "page"]


def content(document):
    """What a saved document says, leaving aside how its runs are cut and its lines laid out."""
    text = barkup.dumps(document)
    if document.format.name == "html":
        return re.sub(r"\s*\n\s*", "", text).replace("&amp;", "&")

    def plain(node):
        children = []
        for child in map(plain, node.get("content", ())):
            if children and "text" in child and children[-1] | {"text": child["text"]} == child:
                children[-1]["text"] += child["text"]
            else:
                children.append(child)
        marks = sorted(map(json.dumps, node.get("marks", ())))
        return node | {"content": children, "marks": marks}

    return plain(json.loads(text))


def reloaded(document):
    return barkup.loads(barkup.dumps(document))


def accepted(document, author=None):
    return barkup.accept(reloaded(document), author).document


def rejected(document, author=None):
    return barkup.reject(reloaded(document), author).document


def tracked_edits(kind, count):
    """Yield documents, half of them with Dana's suggestions, with an edit plain and tracked."""
    for seed in range(count):
        writer = Writer(seed)
        document = getattr(writer, kind)()
        if seed % 2 and (earlier := document.apply(writer.edit(document)[0], policy=DANA)):
            document = reloaded(earlier.document)
        patch, plain = writer.edit(barkup.accept(document).document)
        result = document.apply(patch, policy=ANA)
        if result.ok:
            yield document, plain, result
        else:
            assert [issue.reason for issue in result.issues] == ["not-trackable"], patch
            assert not {"set-type", "set-attribute", "remove-attribute", "replace-node"}.isdisjoint(
                each["op"] for each in patch
            ), (seed, result.issues)


@pytest.mark.parametrize("kind", KINDS)
def test_rejecting_gives_the_old_content_and_accepting_the_untracked_edit(kind):
    edits = list(tracked_edits(kind, 80))
    assert len(edits) > 55
    for document, plain, result in edits:
        assert content(rejected(result.document, "Ana")) == content(document), result.patch
        assert content(accepted(result.document)) == content(plain.document), result.patch
        assert content(rejected(result.document)) == content(rejected(document)), result.patch
        undone = reloaded(result.document).apply(json.loads(json.dumps(result.inverse)), policy=ANA)
        assert barkup.dumps(undone.document) == barkup.dumps(document)


@pytest.mark.parametrize("kind", KINDS)
def test_no_new_word_goes_when_someone_elses_suggestions_are_rejected(kind):
    for document, plain, result in tracked_edits(kind, 60):
        old, new = (set(re.findall(r"w\d+x", text_of(n.root))) for n in (document, plain.document))
        untracked = document.apply(result.patch).document
        assert content(accepted(untracked)) == content(plain.document), result.patch
        for edited_document in (result.document, untracked):
            left = text_of(rejected(edited_document, "Dana").root)
            assert all(word in left for word in new - old), result.patch


@pytest.mark.parametrize("kind", KINDS)
def test_each_group_of_a_tracked_edit_is_tracked(kind):
    for document, _, result in tracked_edits(kind, 30):
        for group in result.groups:
            assert content(rejected(group.document, "Ana")) == content(document)
            assert edited(barkup.dumps(document), group.text_edits()) == barkup.dumps(
                group.document
            )


@needs_node
def test_a_live_editor_takes_suggestions_and_their_settling_as_steps():
    results = [result for _, _, result in tracked_edits("tiptap", 40)]
    results += [settle(n.document) for n in results for settle in (barkup.accept, barkup.reject)]
    assert len(lost_words(results)) > 60


@pytest.mark.parametrize("kind", KINDS)
def test_a_diff_is_taken_literally_among_suggestions(kind):
    for document, _, result in tracked_edits(kind, 20):
        versions = [document, result.document, document.apply(result.patch).document]
        for old, new in permutations(versions, 2):
            assert content(old.apply(barkup.diff(old, new)).document) == content(new)


def signed(tag, author, words):
    return f'<{tag} data-author="{author}" datetime="{DATE}">{words}</{tag}>'


def run(text, *marks):
    marks = [{"type": kind, "attrs": {"author": name, "date": DATE}} for kind, name in marks]
    return {"type": "text", "text": text} | ({"marks": marks} if marks else {})


def tiptap(*runs, grammar=None):
    paragraph = {"type": "paragraph", "attrs": {"id": "p"}, "content": runs}
    return barkup.loads(json.dumps({"type": "doc", "content": [paragraph]}), grammar)


def page(text):
    return barkup.loads(text, format="html")


def block(old, new):
    return f"<<<<<<< SEARCH\n{old}\n=======\n{new}\n>>>>>>> REPLACE\n"


def reasons(result):
    return [issue.reason for issue in result.issues]


PAGE = f"<p id=p>Pay in {signed('del', 'Dana', '30')}{signed('ins', 'Dana', '60 full')} days.</p>"
RUNS = [
    run("Pay in "),
    run("30", ("deletion", "Dana")),
    run("60 full", ("insertion", "Dana")),
    run(" days."),
]


def test_an_edit_inside_someone_elses_insertion_keeps_their_name_on_their_words():
    reply = block("in 60 full days", "in 90 full days")
    assert content(barkup.apply_reply(tiptap(*RUNS), reply, policy=ANA).document) == content(
        tiptap(
            *RUNS[:2],
            run("60", ("insertion", "Dana"), ("deletion", "Ana")),
            run("90", ("insertion", "Ana")),
            run(" full", ("insertion", "Dana")),
            RUNS[3],
        )
    )
    edit = barkup.apply_reply(page(PAGE), reply, policy=ANA)
    theirs, rest = signed("ins", "Dana", signed("del", "Ana", "60")), signed("ins", "Dana", " full")
    assert theirs + signed("ins", "Ana", "90") + rest in barkup.dumps(edit.document)
    assert barkup.dumps(rejected(edit.document, "Ana")) == PAGE
    assert "Dana" not in edit.describe()


@pytest.mark.parametrize("document", [page(PAGE), tiptap(*RUNS)], ids=KINDS[::-1])
def test_a_session_shows_the_accepted_text_and_tracks_and_undoes(document):
    prompts, replies = [], [block("60 full days.", "60 full days, net."), block("net", "gross")]

    def model(messages):
        prompts.append(str(messages))
        return replies.pop(0)

    session = barkup.Session(document, model, ANA)
    assert session.edit("Say net.").ok
    session = barkup.Session.from_dict(json.loads(json.dumps(session.to_dict())), model)
    assert session.edit("No, gross.").ok
    assert "Pay in 60 full days." in prompts[0]
    assert "Dana" not in "".join(prompts)
    assert text_of(accepted(session.document, "Ana").root) == "Pay in 3060 full days, gross."
    assert "net" not in text_of(session.document.root)
    assert content(rejected(session.document, "Ana")) == content(document)
    session.undo()
    session.undo()
    assert barkup.dumps(session.document) == barkup.dumps(document)


def test_a_tracked_edit_merges_with_what_was_suggested_since_its_base():
    for base in (page("<p>One.</p>\n<p>Two.</p>"), tiptap(run("One. And so on. Two."))):
        newer = reloaded(barkup.apply_reply(base, block("One", "Uno"), policy=DANA).document)
        merged = barkup.apply_reply(newer, block("Two", "Dos"), policy=ANA, base=base).document
        assert content(rejected(merged, "Ana")) == content(newer)
        assert re.findall("Uno|Dos|One|Two", text_of(accepted(merged).root)) == ["Uno", "Dos"]


@pytest.mark.parametrize(
    ("document", "old", "new"),
    [
        (barkup.loads("Pay.", format="markdown"), "Pay", "Send"),
        (tiptap(run("Pay."), grammar=barkup.Grammar.load("tiptap")), "Pay", "Send"),
        (tiptap(run("Pay.") | {"marks": [{"type": "code"}]}), "Pay", "Send"),
        (tiptap(run("Pay.")), "<p>Pay.</p>", "<h2>Pay.</h2>"),
        (page("<p class=a>Pay.</p>"), "class=a", "class=b"),
        (page("<!doctype html><title>Pay</title>"), "Pay", "Send"),
        (page("<!doctype html><p>Pay</p>"), "doctype", "DOCTYPE"),
        (page("<div><style>p { top: 0 }</style>Pay</div>"), "top", "left"),
        (page("<p>Pay.</p>"), "Pay", signed("ins", "Dana", "Send")),
    ],
)
def test_what_cannot_be_tracked_is_refused(document, old, new):
    patch = [{"op": "replace", "old": old, "new": new}]
    assert document.apply(patch).ok
    assert reasons(document.apply(patch, policy=ANA)) == ["not-trackable"]


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("<p>Two\n", ""),
        ("<p>Two\n", "<p>Two\n<p>Three\n"),
        ("<h1>Top</h1>", "<h2>Top</h2>"),
        ("<tr><td>c<td>d", ""),
        ("<li>a", "<li>a<li>b"),
        ("/x", "/y"),
    ],
)
def test_a_page_that_leaves_out_end_tags_is_tracked(old, new):
    text = "<h1>Top</h1>\n<p><a href=/x>One</a>\n<p>Two\n<ul><li>a</ul>"
    text += "<table><tr><td>a<tr><td>c<td>d</table>"
    result = page(text).apply([{"op": "replace", "old": old, "new": new}], policy=ANA)
    assert content(rejected(result.document)) == content(page(text))
    assert content(accepted(result.document)) == content(page(text.replace(old, new)))


@pytest.mark.parametrize("on_blocks", ["", "insertion deletion"])
def test_a_grammar_says_where_the_marks_go_and_what_they_hold(on_blocks):
    mark = {"attributes": {"id": {"required": True}, "author": {}}}
    nodes = {
        "doc": {"content": "paragraph+", "marks": on_blocks},
        "paragraph": {"content": "text*"},
    }
    marks = {"insertion": mark, "deletion": mark}
    document = tiptap(
        run("Pay."), grammar=barkup.Grammar.from_dict({"nodes": nodes, "marks": marks})
    )
    reworded = barkup.apply_reply(document, block("Pay", "Send"), policy=ANA).document
    assert list(reworded.node("p").children[0].marks[0].attributes) == ["id", "author"]
    added = barkup.apply_reply(document, block("</p>", "</p>\n<p>Now.</p>"), policy=ANA)
    assert reasons(added) == ([] if on_blocks else ["not-trackable"])


def test_settling_writes_an_end_tag_that_the_deleted_element_implied():
    document = page('<p>One<div data-deleted-by="Bo">Two</div>Three')
    assert barkup.dumps(accepted(document)) == "<p>One</p>Three"


def test_guards_hold_for_tracked_edits_and_a_struck_price_is_no_suggestion():
    document = page("<p id=a>One <del>$5</del></p><p id=b>Two</p>")
    for guards, new, reason in [
        ({"locked": ["a"]}, "Uno", "locked-node"),
        ({"within": ["b"]}, "Uno", "outside-scope"),
        ({}, "<b onclick=x()>One</b>", "adds-script"),
    ]:
        policy = Policy(track="Ana", **guards)
        assert reasons(barkup.apply_reply(document, block("One", new), policy=policy)) == [reason]
    settled = barkup.accept(document)
    assert (settled.document, settled.notes) == (document, ("There are no suggestions.",))


@pytest.mark.parametrize("stored_id", ["", " id=gone"])
@pytest.mark.parametrize("track", [None, "Ana"])
def test_guards_that_name_a_pending_deletion_hold_with_a_base(stored_id, track):
    deletion = f'<del{stored_id} data-author="Bo">old</del>'
    text = f"<p id=a>One {deletion} two.</p><p id=b>Three four.</p>"
    base, current = page(text), page(f"{text}<p id=c>Five.</p>")
    (gone,) = (node.id for node in base if node.type == "del")
    scoped = Policy(track=track, within=[gone, "a"])

    def reasons_for(reply, policy, document=current):
        return reasons(barkup.apply_reply(document, reply, policy=policy, base=base))

    assert reasons_for(block("four", "six"), scoped) == ["outside-scope"]
    assert reasons_for(block("two", "six"), scoped) == []
    assert reasons_for('[{"op":"remove","id":"a"}]', Policy(locked=[gone])) == ["locked-node"]
    settled = page(text.replace(deletion, ""))
    assert reasons_for(block("four", "six"), scoped, settled) == ["node-removed"]


def test_the_author_and_the_date_are_checked():
    assert Policy(track="Ana", track_date="2030-01-31T10:00+01:00").track_date == DATE
    for options in ({"track": ""}, {"track": True}, {"track": "A\0"}, {"track_date": "soon"}):
        with pytest.raises(barkup.BarkupError):
            Policy(**options)
    with pytest.raises(barkup.BarkupError, match="no tracked changes"):
        barkup.accept(barkup.loads("Pay.", format="markdown"))


def test_a_comment_changes_no_words_and_overwrites_no_other():
    patch = [{"op": "comment", "id": "p", "find": "60 full days", "text": "Too long?"}]
    result = barkup.apply_reply(tiptap(*RUNS), json.dumps(patch), policy=ANA)
    runs = result.document.node("p").children
    comments = [(n.text, m.attributes) for n in runs for m in n.marks if m.type == "comment"]
    said = {"author": "Ana", "date": DATE, "text": "Too long?"}
    assert comments == [("60 full", said), (" days", said)]
    assert text_of(rejected(result.document, "Dana").root) == "Pay in 30 days."
    assert text_of(result.document.root) == text_of(tiptap(*RUNS).root)
    assert reasons(result.document.apply(patch)) == ["not-trackable"]
    assert reasons(page(PAGE).apply(patch)) == ["not-trackable"]


def test_a_model_is_told_of_comments_only_where_there_is_a_place_for_them():
    def prompt(document, policy=None):
        asked = []
        barkup.edit(document, "Review.", lambda m: asked.append(str(m)) or "[]", policy=policy)
        return asked[0]

    commented = tiptap(*RUNS).apply([{"op": "comment", "find": "Pay", "text": "Who?"}]).document
    assert '"op":"comment"' in prompt(commented)
    assert '"op":"comment"' not in prompt(tiptap(*RUNS)) + prompt(page(PAGE), ANA)
