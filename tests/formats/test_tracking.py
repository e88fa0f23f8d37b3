"""Tracked changes and comments, in Tiptap's JSON and in HTML."""

import json
import re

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
    edits = list(tracked_edits(kind, 120))
    assert len(edits) > 80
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
