"""Sessions, proposals and transcripts open as each release wrote them.

The files in `samples/release-*` were written by that release's own code. Beside each session are
the bytes of its document before and after its last edit, as Latin-1 text.
"""

import json
from pathlib import Path

import pytest

import barkup
from barkup.seeding import replay
from tests.editing.kit import page, scripted, told

SAMPLES = Path(__file__).parents[1] / "samples"


def sample(name):
    return json.loads((SAMPLES / name).read_text("utf-8"))


SESSIONS = [
    pytest.param(stored, id=f"{release}-{name}")
    for release in ("0.2.0", "0.3.0")
    for name, stored in sample(f"release-{release}/sessions.json").items()
]


def content(document):
    return barkup.dump_bytes(document).decode("latin-1")


@pytest.mark.parametrize("stored", SESSIONS)
def test_a_session_has_its_document_its_requests_and_its_undo(stored):
    model = scripted("NEED-INFO: Where?")
    session = barkup.Session.from_dict(stored["session"], model)
    assert content(session.document) == stored["after"]
    assert session.edit("Add a note").status == "asked"
    for exchange in stored["session"]["history"]:
        assert exchange["request"] in told(model.calls[0])
        assert exchange["question"] in told(model.calls[0])
    assert "Be brief." in told(model.calls[0])
    assert content(session.undo()) == stored["before"]


@pytest.mark.parametrize(
    "stored",
    [
        *(pytest.param(each.values[0]["session"], id=each.id) for each in SESSIONS),
        *(pytest.param(sample(f"session-version-{n}.json"), id=f"version-{n}") for n in (1, 2)),
    ],
)
def test_a_session_that_is_saved_again_has_lost_nothing(stored):
    again = barkup.Session.from_dict(stored).to_dict()
    for key in stored.keys() - {"version", "settings", "policy"}:
        assert again[key] == stored[key]
    for part in ("settings", "policy"):
        # There is only one prompt now, so the choice of one is dropped.
        for key in stored[part].keys() - {"prompt"}:
            assert again[part][key] == stored[part][key]


def test_a_proposal_to_undo_a_tracked_edit_restores_the_word_file():
    stored = sample("release-0.3.0/sessions.json")["hours.docx"]
    data = sample("release-0.3.0/undo-proposal.json")
    session, proposal = barkup.Session.from_dict(stored["session"]), barkup.Proposal.from_dict(data)
    assert proposal.to_dict() == data
    assert content(session.accept(proposal).document) == stored["before"]
    assert not session.can_undo


@pytest.mark.parametrize("release", ["0.1.0", "0.2.0", "0.3.0"])
def test_a_transcript_is_replayed_as_a_case(release):
    kept = "<h1>Café</h1>\n<p>We open at nine on weekdays.</p>"
    original = page(f"{kept}\n<p>Dogs are welcome in the yard.</p>")
    data = (SAMPLES / f"release-{release}/transcript.json").read_bytes()
    transcript = replay.transcript_in(data)
    # A transcript of 0.1.0 does not hold its document.
    document = original if release == "0.1.0" else replay.document_of(transcript, None)
    case = replay.replayed(transcript, "talk", document)
    assert case.task.instruction == "Drop the line about dogs"
    assert "Cats" in case.failed_turn and case.issues[0].reason == "no-match"
    assert content(case.task.document) == content(original)
    assert content(case.task.expected) == content(page(kept))
