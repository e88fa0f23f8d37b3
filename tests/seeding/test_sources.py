"""Folders and transcripts, through the command."""

import json
import re
import shutil
from collections import Counter

import pytest
from typer.testing import CliRunner

import barkup
from barkup.cli import edit as edit_command
from barkup.cli import seed as seed_command
from barkup.editing.reply.blocks import written_block
from barkup.formats import dumps
from barkup.seeding.cases import read_cases
from tests.loopback import Loopback

NOTES = "# Notes\n\nThe pump runs daily. Check the valve first.\n\nSpare parts are kept upstairs.\n"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    (tmp_path / "docs").mkdir()
    (tmp_path / "docs/notes.md").write_text(NOTES)
    monkeypatch.chdir(tmp_path)
    return tmp_path / "docs"


def seed(line):
    done = CliRunner().invoke(seed_command.app, line.split(), catch_exceptions=False)
    return read_cases(done.stdout.encode(), "cases", None), done.stderr


def test_documents_take_turns_and_other_files_are_named(folder, corpus):
    shutil.copy(corpus / "documents/bakery.html", folder)
    (folder / "more").mkdir()
    (folder / "more/walks.yml").write_text("walks:\n- {name: Tarn, miles: 3}\n- {name: Ridge}\n")
    (folder / "twin.md").write_text(NOTES)
    (folder / "logo.png").write_bytes(b"\x89PNG\r\n\x1a\n\0")
    (folder / ".hidden.md").write_text("Left well alone today.\n")
    cases, said = seed("docs --count 6")
    clusters = Counter(case.task.extra["cluster"] for case in cases)
    assert clusters == {"bakery.html": 2, "notes.md": 2, "more/walks.yml": 2}
    assert "logo.png is left out" in said and "twin.md is left out. It is a copy of" in said
    assert [n.to_dict() for n in seed("docs --count 6")[0]] == [n.to_dict() for n in cases]


def test_a_grammar_beside_a_document_goes_into_its_cases(folder, corpus):
    (folder / "course").mkdir()
    shutil.copy(corpus / "documents/course.json", folder / "course")
    shutil.copy(corpus / "grammars/course.toml", folder / "course/grammar.toml")
    [case], _ = seed("docs/course --matrix hidden-causes --class hidden-range --count 1")
    assert case.hidden_cause[0] in case.issues[0].message


@pytest.mark.parametrize(
    ("line", "said"),
    [
        ("docs --edits splt", '"split"'),
        ("docs --edits split --count 2", "Only 1 task of 2"),
        ("docs --size 9", "does not go with a folder"),
    ],
)
def test_a_request_that_cannot_be_met_is_refused(line, said):
    with pytest.raises(barkup.BarkupError, match=said):
        seed(line)


def test_a_task_may_name_its_documents_file(folder):
    last = list(barkup.load(folder / "notes.md"))[-1].id
    row = {"id": "a", "instruction": "Drop the last line.", "document": {"path": "notes.md"}}
    (folder / "tasks.jsonl").write_text(json.dumps(row | {"patch": [{"op": "remove", "id": last}]}))
    [case], _ = seed("docs/tasks.jsonl")
    assert case.task.extra["cluster"] == "notes.md" and "Spare" not in dumps(case.task.expected)


def replying(find):
    def reply(request):
        name = re.search(r'<p id="(\w+)">Spare', request.messages[1]["content"])[1]
        return json.dumps([{"op": "replace-text", "id": name, "find": find, "with": "outside"}])

    return reply


def edit(*script, edits="anchored"):
    with Loopback(*script) as server:
        line = f"docs/notes.md Outside --model openai:any --base-url {server.url} --in-place"
        line += f" --edits {edits}"
        CliRunner().invoke(edit_command.app, [*line.split(), "--transcript", "docs/talk.json"])


def test_a_corrected_failure_is_replayed_after_the_file_has_changed(folder):
    edit(replying("downstairs"), replying("upstairs"))
    assert "kept outside" in (folder / "notes.md").read_text()
    [case], _ = seed("docs/talk.json")
    assert (case.fault_class, case.issues[0].reason) == ("replayed", "no-match")
    assert (case.task.instruction, dumps(case.task.document)) == ("Outside", NOTES)
    assert dumps(case.task.expected) == (folder / "notes.md").read_text()
    assert [n.fault_class for n in seed("docs --count 1")[0]][1:] == ["replayed"]


def test_a_failed_quoted_edit_is_replayed_as_one(folder):
    blocks = (written_block(old, "outside") for old in ("downstairs", "upstairs"))
    edit(*blocks, edits="quoted")
    [case], _ = seed("docs/talk.json")
    assert (case.edits, case.issues[0].reason) == ("quoted", "no-match")
    assert "kept outside" in dumps(case.task.expected)


def test_a_failure_that_was_never_corrected_needs_the_right_patch(folder):
    edit(replying("downstairs"))
    with pytest.raises(barkup.BarkupError, match="give the right answer with --patch"):
        seed("docs/talk.json")
    last = list(barkup.load(folder / "notes.md"))[-1].id
    (folder / "fix.json").write_text(json.dumps([{"op": "remove", "id": last}]))
    [case], _ = seed("docs/talk.json --patch docs/fix.json")
    assert last in case.failed_turn


def test_a_transcript_without_its_document_is_checked_against_the_one_given(folder):
    edit(replying("downstairs"), replying("upstairs"))
    talk = json.loads((folder / "talk.json").read_text())
    bare = {key: talk[key] for key in talk.keys() - {"document", "ids", "request"}}
    (folder / "talk.json").write_text(json.dumps(bare))
    with pytest.raises(barkup.BarkupError, match="not of this document"):
        seed("docs/talk.json --document docs/notes.md")
    (folder / "notes.md").write_text(NOTES)
    [case], _ = seed("docs/talk.json --document docs/notes.md")
    assert case.issues[0].reason == "no-match"


def test_a_damaged_transcript_is_not_taken_for_a_document(folder):
    edit(replying("downstairs"), replying("upstairs"))
    (folder / "talk.json").write_text("// Seen on Monday\n" + (folder / "talk.json").read_text())
    with pytest.raises(barkup.BarkupError, match="looks like a transcript"):
        seed("docs/talk.json")


def test_a_document_saved_on_windows_gives_the_same_requests(folder):
    clean = [case.task.instruction for case in seed("docs --count 5")[0]]
    (folder / "notes.md").write_text(NOTES, encoding="utf-8-sig", newline="\r\n")
    assert [case.task.instruction for case in seed("docs --count 5")[0]] == clean
