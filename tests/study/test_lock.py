import json
from dataclasses import replace
from pathlib import Path
from unittest.mock import Mock

import pytest

from barkup.seeding.cases import write_cases
from barkup.study.patches import corpus
from barkup.study.protocol import load_study
from barkup.study.results import read_results
from barkup.study.storage import terms
from barkup.study.storage.lock import read_lock
from tests.loopback import Loopback
from tests.study.kit import ECHO, MODEL, ORACLE, report, served, study, write_study

SAMPLE = Path(__file__).parent / "samples" / "version-1"


def test_only_a_whole_run_that_was_locked_first_is_registered(small, out, tmp_path):
    study("lock", small, "--model", ORACLE, "--model", ECHO, "--out", out)
    locked = (out / "lock.json").read_bytes()
    study("run", small, "--model", ECHO, "--out", out, "--concurrency", 2)
    assert report(out)["exploratory"]
    study("run", small, "--out", out)
    assert not report(out)["exploratory"]
    assert (out / "lock.json").read_bytes() == locked

    unlocked = [small, "--model", ORACLE, "--out", tmp_path / "unlocked"]
    study("run", *unlocked)
    assert "too late" in study("lock", *unlocked, code=2).err
    assert report(tmp_path / "unlocked")["exploratory"]


@pytest.mark.parametrize(
    ("change", "named"),
    [
        ({"keys": 'view = "json"'}, 'view changed from "markup" to "json"'),
        ({"keys": 'mode = "focused"'}, 'the prompt of arm "bare" changed'),
        ({"keys": 'reader = "strict"'}, "strict changed"),
        ({"keys": "rounds = 2"}, "rounds changed from 1 to 2"),
        ({"keys": "draws = 2"}, "draws changed"),
        ({"tasks": 5}, "added"),
        ({"arms": ["structured", "codes"]}, "arms changed"),
        ({"tables": "[sampling]\ntemperature = 1"}, "temperature changed from null to 1.0"),
        ({"tables": "[analysis]\nmargin = 0.2"}, "analysis.margin was added"),
    ],
)
def test_a_run_that_differs_from_its_lock_is_refused(small, out, change, named):
    study("lock", small, "--model", MODEL, "--out", out)
    write_study(small, **change)
    with Loopback() as server:
        assert named in study(*served(small, out, server), code=2).err
    assert not server.requests
    assert [path.name for path in out.iterdir()] == ["lock.json"]


def test_a_run_takes_the_sampling_that_was_given_to_lock(small, out):
    study("lock", small, "--model", MODEL, "--max-tokens", 77, "--out", out)
    with Loopback() as server:
        refused = study(*served(small, out, server), "--max-tokens", 78, code=2)
        study(*served(small, out, server))
    assert "from 77 to 78" in refused.err
    assert {request.body["max_tokens"] for request in server.requests} == {77}


def test_another_model_is_refused(small, out):
    study("lock", small, "--model", ORACLE, "--out", out)
    refused = study("run", small, "--model", ECHO, "--out", out, code=2)
    assert f"the model {ECHO} was added" in refused.err


def test_comments_prices_and_budgets_are_not_locked(small, out):
    study("lock", small, "--model", ORACLE, "--out", out)
    write_study(small, "# A note.\nrounds = 1", "[budget]\ntokens = 5")
    study("run", small, "--out", out)
    assert not report(out)["exploratory"]


def test_an_amendment_is_recorded_and_hides_no_result(small, out):
    study("lock", small, "--model", ORACLE, "--out", out)
    study("run", small, "--out", out, "--limit", 2)
    write_study(small, arms=["structured", "codes"])
    assert "needs a reason" in study("run", small, "--out", out, "--amend", " ", code=2).err
    ended = study("run", small, "--out", out, "--amend", "Bare is too easy.", "--json")
    assert json.loads(ended.out)["ran"] == 7
    results = read_results(out)
    (note,) = results.run.notes
    assert all(part in note for part in ("after 2 cells", "arms changed", "Bare is too easy."))
    dropped = results.cells[-1]
    assert (dropped.arm, dropped.status, dropped.outcome) == ("bare", "excluded", "recovered")


def test_a_lock_cannot_be_edited_or_swapped(small, out, tmp_path):
    study("run", small, "--model", ORACLE, "--out", out)
    lock = out / "lock.json"
    lock.write_text(lock.read_text().replace('"registered": false', '"registered": true'))
    assert "was edited" in study("report", out, code=2).err
    lock.unlink()
    assert "is missing" in study("lock", small, "--model", ORACLE, "--out", out, code=2).err
    study("lock", small, "--model", ORACLE, "--out", tmp_path / "late")
    (tmp_path / "late" / "lock.json").rename(lock)
    assert "is not the lock" in study("report", out, code=2).err


def test_a_stored_run_of_the_first_version_still_opens():
    results = read_results(SAMPLE)
    assert report(SAMPLE)["statuses"] == {"scored": 3, "invalid": 1, "excluded": 1, "missing": 1}
    assert results.run.registered
    assert [note.split()[0] for note in results.run.notes] == ["Amended", "Excluded"]
    first = results.cells[0]
    assert (first.first_outcome, first.outcome, first.rounds) == ("still-invalid", "recovered", 2)
    assert len(first.transcript) == 7


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_file_of_cases_is_held_to_its_content_and_not_its_bytes(small, out, tmp_path, encoding):
    path = tmp_path / "cases.jsonl"
    text = write_cases(load_study(small).design.cases.values())
    command = ["run", small, "--cases", path, "--model", ORACLE, "--out", out, "--limit", 2]
    path.write_text(text)
    study(*command)
    path.write_text(text, encoding=encoding, newline="\r\n")
    study(*command)
    first, rest = text.split("\n", 1)
    row = json.loads(first)
    path.write_text(json.dumps({**row, "instruction": "Guess."}) + "\n" + rest, encoding)
    assert "the prompt of arm" in study(*command, code=2).err
    path.write_text(text + json.dumps({**row, "id": "x", "focus": 1}), encoding)
    assert "line 5" in study(*command, code=2).err


def test_a_resumed_run_proves_only_the_cases_that_it_still_needs(small, out, tmp_path, monkeypatch):
    path = tmp_path / "cases.jsonl"
    path.write_text(write_cases(load_study(small).design.cases.values()))
    command = ["run", small, "--cases", path, "--model", ORACLE, "--out", out, "--limit", 2]
    study(*command)
    proved = Mock(wraps=corpus.case_of)
    monkeypatch.setattr(corpus, "case_of", proved)
    study(*command)
    assert proved.call_count == 1
    monkeypatch.setattr(terms, "code_digest", lambda: "another barkup")
    study(*command)
    assert proved.call_count == 1 + 4


@pytest.mark.parametrize(("seen", "label"), [(0, "Pre-registered ·"), (1, "registered, amended")])
def test_an_amendment_after_results_is_part_of_the_label(small, out, seen, label):
    study("lock", small, "--model", ORACLE, "--out", out)
    study("run", small, "--out", out, "--limit", seen)
    write_study(small, tables="[analysis]\nmargin = 0.9")
    study("run", small, "--out", out, "--amend", "A wider margin.")
    assert label in study("report", out).out


def test_the_lock_describes_each_task_and_a_lock_without_that_still_resumes(small, out):
    study("lock", small, "--model", ORACLE, "--out", out)
    lock, task = read_lock(out), next(iter(load_study(small).design.cases.values())).task
    first = lock.terms["tasks"][0]
    assert (first["request"], first["kind"], first["format"]) == (
        task.instruction,
        task.edit,
        "json",
    )
    assert first["size"] > 100
    for each in lock.terms["tasks"]:
        del each["request"], each["kind"], each["format"], each["size"]
    replace(lock).write(out)
    study("run", small, "--out", out)
    assert report(out)["statuses"] == {"scored": 8}
