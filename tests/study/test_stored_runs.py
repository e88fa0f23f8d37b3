"""What earlier releases stored still opens, and a run is never resumed under another prompt."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from barkup.study.patches.design import Patches
from barkup.study.protocol import load_study
from barkup.study.results import read_results
from barkup.study.storage.folder import sole_use
from barkup.study.subjects import sampling_for
from tests.study.kit import ECHO, MODEL, ORACLE, report, study, write_study

STUDIES = Path(__file__).parents[2] / "studies"
SAMPLES = Path(__file__).parent / "samples"


def files_in(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def reword_the_prompt(monkeypatch):
    """Stand in for a later barkup, whose system prompt has one more sentence."""
    messages = Patches.messages

    def reworded(self, task, arm):
        system, *rest = messages(self, task, arm)
        return [system | {"content": system["content"] + " Be careful."}, *rest]

    monkeypatch.setattr(Patches, "messages", reworded)


@pytest.mark.parametrize("amend", [(), ("--amend", "Go on.")])
def test_a_half_finished_run_of_a_retired_prompt_reports_and_is_not_resumed(out, amend):
    shutil.copytree(SAMPLES / "version-1-rounds", out)
    lines = (out / "journal.jsonl").read_text().splitlines(keepends=True)
    (out / "journal.jsonl").write_text("".join(lines[: len(lines) // 3]))
    before = files_in(out)
    said = study("run", out, "--out", out, "--model", ORACLE, "--model", ECHO, *amend, code=2).err
    assert all(part in said for part in ("cannot be resumed", "study report", "0.1.0", "--out"))
    assert files_in(out) == before
    assert report(out)["statuses"].keys() == {"scored", "missing"}


@pytest.mark.parametrize("command", ["run", "lock"])
def test_any_later_change_of_prompt_is_refused_in_the_same_way(small, out, monkeypatch, command):
    study("run", small, "--model", ORACLE, "--out", out, "--limit", 2)
    before = files_in(out)
    reword_the_prompt(monkeypatch)
    assert "cannot be resumed" in study(command, small, "--out", out, "--amend", "On.", code=2).err
    assert files_in(out) == before


def test_a_run_that_has_not_begun_can_be_amended_to_the_new_prompt(small, out, monkeypatch):
    study("lock", small, "--model", ORACLE, "--out", out)
    reword_the_prompt(monkeypatch)
    study("run", small, "--out", out, "--amend", "A new barkup.")
    assert report(out)["statuses"] == {"scored": 8}


def test_a_prompt_that_the_user_changed_can_be_amended(small, out):
    study("run", small, "--model", ORACLE, "--out", out, "--limit", 2)
    write_study(small, 'view = "json"')
    study("run", small, "--out", out, "--amend", "Another view.")
    assert report(out)["statuses"] == {"scored": 8, "superseded": 2}


@pytest.mark.parametrize("lock", sorted(STUDIES.glob("*/results/*/lock.json")))
def test_a_committed_run_has_no_cell_missing(lock):
    assert {cell.status for cell in read_results(lock.parent).cells} == {"scored"}


def test_an_arm_that_asks_for_the_retired_prompt_is_read_with_a_note(tmp_path, out):
    folder = write_study(tmp_path / "old", arms=["ARM"])
    protocol = folder / "study.toml"
    protocol.write_text(protocol.read_text().replace('"ARM"', '{ name = "old", prompt = "v1" }'))
    note = 'The arm "old" asks for prompt "v1", which is gone'
    assert note in study("plan", folder).out
    study("run", folder, "--model", ORACLE, "--out", out)
    assert any(note in each for each in read_results(out).run.notes)


def test_only_a_protocol_of_version_1_keeps_its_unwritten_sampling(tmp_path):
    def sampling(keys):
        return sampling_for(MODEL, load_study(write_study(tmp_path, keys)).table, {})

    assert (sampling("version = 1").temperature, sampling("version = 1").max_tokens) == (0, 1024)
    assert sampling("") == sampling("version = 2") != sampling("version = 1")


def test_a_study_runs_and_resumes_without_the_calls_that_windows_lacks(small, out):
    program = (
        "import os, sys; sys.modules['fcntl'] = None; del os.pread, os.pwrite, os.fstatvfs; "
        "from barkup.cli import main; main()"
    )
    command = [sys.executable, "-c", program, "study", "run", small, "--model", ORACLE, "-o", out]
    subprocess.run([*command, "--limit", "3"], check=True, capture_output=True)
    subprocess.run(command, check=True, capture_output=True)
    assert report(out)["statuses"] == {"scored": 8}


def test_a_folder_is_used_by_one_run_at_a_time_without_fcntl(small, out, monkeypatch):
    monkeypatch.setattr("filelock.has_fcntl", False)
    with sole_use(out):
        said = study("run", small, "--model", ORACLE, "--out", out, code=2).err
    assert "Another barkup process" in said


def test_cases_of_a_retired_class_are_left_out_of_a_seeded_study(small, out, tmp_path):
    rows = [case.to_dict() for case in load_study(small).design.cases.values()]
    rows[0]["class"] = "straightened-quotes"
    cases = tmp_path / "cases.jsonl"
    cases.write_text("\n".join(map(json.dumps, rows)))
    study("run", small, "--cases", cases, "--model", ORACLE, "--out", out)
    assert report(out)["statuses"] == {"scored": 6}
    assert any("now forgives its fault" in note for note in read_results(out).run.notes)


def test_a_line_added_to_an_unchained_journal_covers_the_old_ones(out):
    shutil.copytree(SAMPLES / "version-2", out)
    study("exclude", out, "--draw", 1, "--reason", "A reason.")
    assert report(out)["statuses"] == {"excluded": 4, "superseded": 2}
    lines = (out / "journal.jsonl").read_text().splitlines(keepends=True)
    (out / "journal.jsonl").write_text("".join([*lines[:-2], lines[-1]]))
    assert "one before it is missing" in study("report", out, code=2).err
