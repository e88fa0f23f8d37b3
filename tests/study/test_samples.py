"""A stored file of each version of the study kit's formats opens, and nothing in it is lost."""

import csv
import io
import json
import shutil
from pathlib import Path

import pytest

import barkup
from barkup.seeding.cases import prove_task, read_cases
from barkup.seeding.replay import document_of, replayed, transcript_in
from barkup.seeding.tasks import read_tasks
from barkup.study.protocol import load_study
from barkup.study.report.tables.rows import read_cells, write_cells
from barkup.study.results import read_results
from tests.study.kit import events, report, study

RUNS = Path(__file__).parent / "samples"
FILES = Path(__file__).parents[1] / "samples"
STATUSES = {
    "version-1": {"scored": 3, "invalid": 1, "excluded": 1, "missing": 1},
    "version-1-rounds": {"scored": 20},
    "version-2": {"scored": 4, "superseded": 2},
    "version-2-agent": {"scored": 2},
    "version-3": {"scored": 2},
    "version-3-agent": {"scored": 2},
}


def name_of(path):
    return f"{path.parent.name}/{path.name}"


def rows_in(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


def lost(stored, opened, place=""):
    """List the places in stored JSON data where what was opened lacks a value, or has another."""
    if isinstance(stored, dict) and isinstance(opened, dict):
        pairs = [(key, value, opened.get(key, "absent")) for key, value in stored.items()]
    elif isinstance(stored, list) and isinstance(opened, list) and len(stored) == len(opened):
        pairs = [(index, value, opened[index]) for index, value in enumerate(stored)]
    elif isinstance(stored, float):
        return [] if opened == pytest.approx(stored) else [place]
    else:
        return [] if opened == stored else [place]
    return [each for key, old, new in pairs for each in lost(old, new, f"{place}/{key}")]


@pytest.mark.parametrize("run", sorted(RUNS.iterdir()), ids=lambda run: run.name)
def test_a_stored_run_gives_every_result_and_transcript_in_its_journal(run):
    found, lock = report(run), json.loads((run / "lock.json").read_text())
    assert (found["statuses"], found["run"]["lockDigest"]) == (STATUSES[run.name], lock["digest"])

    texts = {event["id"]: event["text"] for event in events(run, "text")}
    amended = (each for amendment in lock["amendments"] for each in amendment.get("regraded", ()))
    new_grades = {tuple(key): grade for *key, grade in amended}
    opened = {}
    for cell, shown in zip(read_results(run).cells, found["cells"], strict=True):
        transcript = [[turn["role"], turn["content"]] for turn in cell.transcript]
        page_only = {"transcript": transcript, "answer": cell.answer, "diff": cell.diff}
        opened.setdefault(cell.key, []).append(shown | page_only)

    for event in events(run, "result"):
        key = tuple(event["cell"])
        result = event | new_grades.get(key, {})
        result["transcript"] = [[role, texts[name]] for role, name in event["transcript"]]
        result["answer"] = texts.get(event.get("answer"))
        # The status is checked above, since an exclusion or an amendment may have changed it.
        for name in ("event", "cell", "link", "status"):
            result.pop(name, None)
        stated = {name: value for name, value in result.items() if value not in (None, [], {})}
        assert [] in [lost(stated, cell) for cell in opened[key]]


@pytest.mark.parametrize("name", STATUSES)
def test_a_stored_protocol_still_describes_the_tasks_and_arms_of_its_run(name):
    terms = json.loads((RUNS / name / "lock.json").read_text())["terms"]
    design = load_study(RUNS / name).design
    assert [task.id for task in design.tasks] == [task["id"] for task in terms["tasks"]]
    assert design.arms == terms["arms"]


@pytest.mark.parametrize("name", ["version-2-agent", "version-3-agent"])
def test_a_stored_run_of_an_agent_resumes_and_runs_no_cell_twice(name, out):
    shutil.copytree(RUNS / name, out)
    assert "Ran 0 cells" in study("run", out, "--out", out, "--no-sandbox").err


@pytest.mark.parametrize(
    ("path", "grammar"),
    [
        (FILES / "version-1/tasks.jsonl", "page"),
        (FILES / "version-2/tasks.jsonl", None),
        (RUNS / "version-3/tasks.jsonl", None),
    ],
    ids=["version-1", "version-2", "version-3"],
)
def test_stored_tasks_keep_every_field(path, grammar):
    tasks = read_tasks(path.read_bytes(), path.name, grammar and barkup.Grammar.load(grammar))
    for task, row in zip(tasks, rows_in(path), strict=True):
        prove_task(task)
        assert task.to_dict() == row | {"taskVersion": 3}


@pytest.mark.parametrize(
    ("path", "grammar"),
    [
        (FILES / "version-1/cases.jsonl", "course"),
        (FILES / "version-1/native-cases.jsonl", None),
        (FILES / "version-2/cases.jsonl", None),
        (RUNS / "version-3/cases.jsonl", None),
    ],
    ids=["version-1", "version-1-native", "version-2", "version-3"],
)
def test_stored_cases_keep_every_field(path, grammar):
    cases = read_cases(path.read_bytes(), path.name, grammar and barkup.Grammar.load(grammar))
    for case, row in zip(cases, rows_in(path), strict=True):
        # A case's issues are worked out afresh, and their words may have changed.
        issues = [issue.to_dict() for issue in case.issues]
        assert lost(row | {"caseVersion": 3, "issues": issues}, case.to_dict()) == []
        assert [each["reason"] for each in issues] == [each["reason"] for each in row["issues"]]


@pytest.mark.parametrize("path", sorted(FILES.glob("version-*/*transcript.json")), ids=name_of)
def test_a_stored_transcript_becomes_a_case(path):
    transcript = transcript_in(path.read_bytes())
    case = replayed(transcript, path.name, document_of(transcript, None))
    assert case.task.instruction == "The parts are now kept outside."
    assert barkup.dumps(case.task.expected) == "# Notes\n\nSpare parts are kept outside.\n"
    assert "downstairs" in case.failed_turn and case.issues[0].reason == "no-match"


@pytest.mark.parametrize("path", sorted(FILES.glob("*/*cells.csv")), ids=name_of)
def test_a_stored_table_of_cells_keeps_every_column(path):
    texts = path.read_text(), write_cells(read_cells(path.read_bytes(), path.name))
    stored, written = (list(csv.DictReader(io.StringIO(text))) for text in texts)
    # A column that the table lacked is written too, with its default.
    assert lost(stored, written) == []


def test_a_report_has_every_field_and_figure_of_a_stored_one():
    stored = json.loads((FILES / "version-1/report.json").read_text())
    # Sentences may be reworded, but their fields must stay.
    found = report(RUNS / "version-2")
    prose = ("headline", "summary", "modelSummary", "warnings", "method", "cannotShow")
    assert lost(stored | {name: found[name] for name in prose}, found) == []
