"""What a model may do in place of an edit: sweep, answer and undo."""

import json
import re

import pytest

import barkup
from tests.editing.kit import FORMATS, blocks, long_page, paragraphs, scripted, told

TEXTS = [f"Paragraph {n} has teh{n}x typo, and more words to fill its line." for n in range(60)]
FIXED = [re.sub(r"teh\d+x", "the", each) for each in TEXTS]
each_format = pytest.mark.parametrize("make", FORMATS.values(), ids=FORMATS)
each_form = pytest.mark.parametrize("form", ["quoted", "anchored"])


def proofreader(messages):
    """Fix the typos in view, and ask for a sweep where that is offered."""
    prompt = messages[1]["content"]
    if "SWEEP" in prompt:
        return "SWEEP"
    if found := re.findall(r'id="(\w+)">[^<]*?(teh\d+x)', prompt):
        return json.dumps(
            [{"op": "replace-text", "id": a, "find": b, "with": "the"} for a, b in found]
        )
    return blocks(*((each, "the") for each in re.findall(r"teh\d+x", prompt))) or "ANSWER: None."


@each_format
@each_form
@pytest.mark.parametrize("sweep", [True, False], ids=["by the app", "by the model"])
def test_a_sweep_is_one_edit_of_the_whole_document(make, form, sweep):
    session = barkup.Session(
        make(TEXTS), proofreader, settings=barkup.Settings(budget=1500, edits=form)
    )
    previews = []
    edit = session.edit("Fix the typos.", sweep=sweep, on_preview=previews.append)
    assert paragraphs(edit.document) == FIXED == paragraphs(previews[-1].document)
    assert edit.coverage == 1 and 3 <= edit.usage.calls <= 8
    assert [change.op_index for change in edit.result.changes] == list(range(60))
    assert paragraphs(session.undo()) == TEXTS


def test_a_sweep_is_kept_whole_or_not_at_all():
    document, settings = FORMATS["markdown"](TEXTS), barkup.Settings(budget=1500, rounds=1)
    edit = barkup.edit(
        document, "Fix.", scripted(proofreader, "Hm."), sweep=True, settings=settings
    )
    assert (edit.status, edit.document) == ("gave-up", document) and edit.coverage < 1


def test_a_sweep_skips_nothing_after_an_edit_that_reaches_other_parts():
    first = blocks(("and more words to fill its line", "etc")).replace("REPLACE", "REPLACE all")
    model = scripted(first, *[proofreader] * 3)
    edit = barkup.edit(
        FORMATS["markdown"](TEXTS), "Fix.", model, sweep=True, settings=barkup.Settings(budget=1500)
    )
    shown = [n for call in model.calls for n in re.findall(r"Paragraph (\d+)", told(call))]
    assert edit.ok and shown == list(map(str, range(60)))


def test_a_model_cannot_start_a_very_long_sweep():
    settings = barkup.Settings(budget=1000)
    assert (
        barkup.edit(long_page(), "Fix.", scripted(*["SWEEP"] * 3), settings=settings).status
        == "gave-up"
    )


def test_coverage_says_how_much_was_shown():
    for form in ("quoted", "anchored"):
        settings = barkup.Settings(edits=form)
        assert 0 < barkup.edit(long_page(), "Go.", scripted("[]"), settings=settings).coverage < 0.4
        assert (
            barkup.edit(long_page(sections=2), "Go.", scripted("[]"), settings=settings).coverage
            == 1
        )


@pytest.mark.parametrize(
    "reply",
    [
        "ANSWER: Two, [as in {this",
        "**ANSWER:** Two, [as in {this",
        '{"operations": [], "question": "ANSWER: Two, [as in {this"}',
    ],
)
def test_an_answer_changes_nothing_and_is_remembered(reply):
    model = scripted(reply, "<think>ANSWER: One.</think>\nANSWER: Yes.")
    session = barkup.Session(document := FORMATS["tiptap"](TEXTS[:2]), model)
    edit = session.edit("How many are there?")
    assert (edit.status, edit.message, edit.ok) == ("answered", "Two, [as in {this", False)
    assert edit.document is document and not session.can_undo and not edit.turns[0].issues
    assert barkup.Session.from_dict(session.to_dict(), model).edit("Sure?").message == "Yes."
    assert "You answered: Two" in told(model.calls[1])


@pytest.mark.parametrize(
    ("reply", "message"),
    [
        (f"<think>Hm.</think>I fixed it.\n```\n{blocks(('teh0x', 'the'))}```\n", "I fixed it."),
        ('Done:\n```json\n[{"op": "replace", "old": "teh0x", "new": "the"}]\n```', "Done:"),
        (blocks(("teh0x", "the")), None),
        ("Nothing needs to change.\n[]", "Nothing needs to change."),
    ],
)
def test_the_words_beside_a_patch_are_its_message(reply, message):
    edit = barkup.edit(FORMATS["markdown"](TEXTS[:1]), "Fix it.", scripted(reply))
    assert (edit.status, edit.message) == ("applied", message)


def test_an_apology_for_a_rejected_edit_is_no_message_for_the_user():
    model = scripted(blocks(("absent", "the")), f"Sorry!\n{blocks(('teh0x', 'the'))}")
    edit = barkup.edit(FORMATS["markdown"](TEXTS[:1]), "Fix it.", model)
    assert (edit.status, edit.message) == ("applied", None)


@each_format
def test_a_model_can_undo_and_keeps_what_was_typed_since(make):
    model = scripted(blocks(("teh0x", "the")), blocks(("teh1x", "the")), "UNDO", "`UNDO`")
    session = barkup.Session(make(TEXTS[:3]), model)
    session.edit("Fix the first.")
    session.edit("And the second.")
    session.update(make([*FIXED[:2], "Typed."]))
    proposal = barkup.Proposal.from_dict(session.propose("Undo that.").to_dict())
    assert [group.description for group in proposal.groups] == ["Change “the” to “teh1x”."]
    assert paragraphs(session.accept(proposal, [0]).document) == [FIXED[0], TEXTS[1], "Typed."]
    assert paragraphs(session.edit("That too.").document) == [*TEXTS[:2], "Typed."]
    assert not session.can_undo


def test_an_undo_gives_back_the_bytes():
    text = "# Old note\r\nport: 80 # web\r\n"
    model = scripted(blocks(("Old", "New")), "UNDO")
    session = barkup.Session(barkup.loads(text, format="yaml"), model)
    assert "New" in barkup.dumps(session.edit("Reword.").document) and session.can_undo
    assert barkup.dumps(session.edit("Undo that.").document) == text


@each_format
def test_a_model_sees_the_words_that_it_replaced(make):
    model = scripted(
        blocks((TEXTS[0], "Short.")),
        f"UNDO\n{blocks(('Short.', 'x'))}",
        blocks(("Short.", TEXTS[0])),
    )
    session = barkup.Session(make(TEXTS[:2]), model)
    session.edit("Shorten it.")
    edit = session.edit("Put the rest back.")
    assert TEXTS[0] in told(model.calls[1]) and paragraphs(edit.document) == TEXTS[:2]
    assert edit.turns[0].issues[0].reason == "several-patches"


def test_a_command_is_offered_and_obeyed_only_where_it_can_apply():
    model = scripted("UNDO", "SWEEP", blocks(("teh0x", "the")), "[]")
    session = barkup.Session(FORMATS["markdown"](TEXTS), model)
    assert session.edit("Fix it.").usage.calls == 3
    session.edit("More.")
    first, later = told(model.calls[0]), told(model.calls[3])
    assert "UNDO" not in first and "UNDO" in later and "SWEEP" not in first + later
    assert len(later) < len(barkup.dumps(session.document)) + 3000


@pytest.mark.parametrize(
    "options", [{"sweep": True, "focus": []}, {"swep": True}, {"on_preview": 1}, {"cancel": True}]
)
def test_options_that_cannot_work_are_refused(options):
    with pytest.raises(barkup.BarkupError):
        barkup.edit(FORMATS["html"](TEXTS), "Go.", scripted(), **options)
