"""The correction loop when it asks for quotes, as it does for every format that has text."""

import json
import re
from pathlib import Path

import pytest

import barkup
from barkup.document.handles import HANDLE
from barkup.editing.conversation import Conversation
from barkup.editing.reply.blocks import written_block
from tests.editing.kit import scripted

SAMPLES = sorted((Path(__file__).parents[1] / "guarantees").iterdir())
LONG = "".join(
    f"## Part {number}\n\nThe price is 4 euro.\n\nFiller about topic{number} goes on here.\n\n"
    for number in range(400)
)


def markdown(text):
    return barkup.loads(text, format="markdown")


def opening(document, request="Edit it.", focus=None, **settings):
    return Conversation(document, request, focus, barkup.Settings(**settings)).messages


@pytest.mark.parametrize("path", SAMPLES, ids=lambda path: path.name)
def test_a_whole_document_costs_its_text_and_little_more(path):
    document = barkup.load(path)
    system, user = (message["content"] for message in opening(document))
    assert ("SEARCH" in system) == document.format.has_text
    if document.format.has_text:
        assert len(system + user) <= len(barkup.dumps(document)) + 3000
        assert not HANDLE.search(user)


def test_a_text_format_is_shown_as_it_is_and_no_schema_is_sent():
    text = "a: yes # why\r\nb: 'x'\r\n"
    model = scripted(written_block("b: 'x'", "b: 'y'"))
    model.takes_schema = True
    edit = barkup.edit(barkup.loads(text, format="yaml"), "Make b y.", model)
    assert text.replace("\r", "") in model.calls[0][1]["content"]
    assert model.calls[0].schema is None
    assert barkup.dumps(edit.document) == text.replace("x", "y")


def test_either_form_of_reply_is_taken_whatever_was_asked():
    page = barkup.loads('<p id="a">Old</p>', format="html")
    by_id = json.dumps([{"op": "set-text", "id": "a", "text": "New"}])
    for edits in "quoted", "anchored":
        for reply in by_id, written_block("Old", "New"):
            edit = barkup.edit(page, "Go.", scripted(reply), settings=barkup.Settings(edits=edits))
            assert barkup.dumps(edit.document) == '<p id="a">New</p>'


def test_feedback_speaks_of_blocks_and_shows_the_nearest_passage():
    model = scripted(written_block("fee is 16 pounds", "x"), written_block("15", "16"))
    assert barkup.edit(markdown("The fee is 15 pounds.\n"), "Raise it.", model).ok
    feedback = model.calls[1][-1]["content"]
    assert "The fee is 15 pounds." in feedback and "edit 1" in feedback
    assert "patch" not in feedback.replace("invalid-patch", "")


def test_a_long_document_is_shown_by_whole_lines_within_the_budget():
    shown = opening(markdown(LONG), "Reword the text on topic207.", budget=2000)[1]["content"]
    lines = shown.split("```")[1].splitlines()[1:]
    assert len("\n".join(lines)) <= 2000 and "Filler about topic207 goes on here." in lines
    real, number = LONG.splitlines(), 0
    for line in lines:
        if mark := re.fullmatch(r"\[… lines? (?:(\d+)-)?(\d+) not shown …\]", line):
            assert int(mark[1] or mark[2]) == number + 1
            number = int(mark[2])
        else:
            assert line == real[number]
            number += 1
    assert number == len(real)


def test_a_very_long_line_is_cut_and_the_cut_is_marked():
    text = json.dumps([{"name": f"item{number}", "size": number} for number in range(5000)])
    shown = opening(barkup.loads(text), "Resize item2345.", budget=3000)[1]["content"]
    assert '{"name": "item2345", "size": 2345}' in shown and "characters not shown" in shown
    assert len(shown) < 3500


def test_a_comment_is_found_and_more_lines_can_be_asked_for():
    text = "".join(f"key{n}:\n  size: {n}\n" for n in range(900)).replace(
        "key500:", "# obsolete\nkey500:"
    )
    model = scripted("SHOW: 301-302", written_block("# obsolete", "# current"))
    settings = barkup.Settings(budget=1500, rounds=1)
    assert barkup.edit(
        barkup.loads(text, format="yaml"), "It is not obsolete.", model, settings=settings
    ).ok
    assert "# obsolete" in model.calls[0][1]["content"]
    assert "key150:\n  size: 150\n[…" in model.calls[1][-1]["content"]


def test_a_quote_means_the_one_match_that_was_shown():
    document = markdown(LONG)
    section = document.root.children[3 * 7]
    edit = barkup.edit(
        document, "Make it 5.", scripted(written_block("4 euro", "5 euro")), focus=[section]
    )
    assert barkup.dumps(edit.document) == LONG.replace(
        "7\n\nThe price is 4", "7\n\nThe price is 5", 1
    )


def test_a_follow_up_is_shown_the_lines_that_it_changed_and_can_be_undone():
    model = scripted(written_block("nine", "ten"), written_block("ten", "eleven"))
    session = barkup.Session(markdown("# Hours\n\nOpen at nine.\n"), model)
    assert session.edit("Later.").ok and session.edit("No, later.").ok
    assert "Open at nine.\nIt now reads:\nOpen at ten." in model.calls[1][1]["content"]
    session = barkup.Session.from_dict(json.loads(json.dumps(session.to_dict())))
    session.update(markdown("# Hours\n\nOpen at eleven.\n\nNo dogs.\n"))
    assert barkup.dumps(session.undo()) == "# Hours\n\nOpen at ten.\n\nNo dogs.\n"


def test_a_fan_out_names_each_part_by_its_text_and_keeps_to_it():
    def model(messages):
        part = messages[1]["content"].rpartition("file:\n")[2]
        return written_block(part, part.upper())

    document = markdown("one\n\ntwo\n\nthree\n")
    edit = barkup.edit(document, "Shout.", model, each=barkup.select(document, type="p")[:2])
    assert barkup.dumps(edit.document) == "ONE\n\nTWO\n\nthree\n"
    undone = edit.document.apply(edit.result.inverse)
    assert barkup.dumps(undone.document) == "one\n\ntwo\n\nthree\n"


def test_a_lock_is_told_by_its_words():
    document = markdown("Keep this.\n\nChange this.\n")
    policy = barkup.Policy(locked=document.root.children[:1])
    assert '"Keep this."' in Conversation(document, "Go.", policy=policy).messages[0]["content"]
