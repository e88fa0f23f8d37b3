"""Studies of a user's own requests on their own documents, and grading them anew."""

import json
import shutil
from collections import Counter
from pathlib import Path

import pytest
from typer.testing import CliRunner

from barkup.cli import seed as seed_command
from barkup.editing.reply import read_reply
from barkup.study.protocol import load_study
from barkup.study.results import read_results
from tests.study.kit import ECHO, ORACLE, report, study

ROOT = Path(__file__).parents[2]
TEXT = """# {0}

## Hours

We open at nine, which is rather early. See [the map](/{0}) for the
way to our door, and bring a bag.
"""
MODEL = """
def reply(messages):
    return "<<<<<<< SEARCH\\n, which is rather early\\n=======\\n>>>>>>> REPLACE"
"""
SCRIPT = "script:model.py"
REASON = ("--amend", "A reason.")


@pytest.fixture
def asked(tmp_path):
    (tmp_path / "documents").mkdir()
    for name in "ab":
        (tmp_path / f"documents/{name}.md").write_text(TEXT.format(name))
    (tmp_path / "model.py").write_text(MODEL)

    def asked(keys, arms='"default"', instruction="Shorten $section."):
        (tmp_path / "study.toml").write_text(
            f'documents = "documents"\narms = [{arms}]\n'
            f'[[requests]]\ninstruction = "{instruction}"\n{keys}\n'
        )
        return tmp_path

    return asked


def outcomes(out):
    return Counter((cell.status, cell.outcome) for cell in read_results(out).cells)


def test_a_regrading_calls_no_model_and_is_on_the_record(asked, out):
    folder = asked("checks = { shorter = 0.5 }")
    study("lock", folder, "--model", SCRIPT, "--out", out)
    study("run", folder, "--out", out)
    journal = (out / "journal.jsonl").read_bytes()
    assert outcomes(out) == {("scored", "valid-but-wrong"): 2}
    assert "nothing was amended" in study("regrade", folder, "--out", out, *REASON).err
    asked("checks = { shorter = 0.9 }")
    assert "study regrade" in study("run", folder, "--out", out, code=2).err
    assert "from 0 to 2 in default" in study("regrade", folder, "--out", out, *REASON).out
    assert "Ran 0 cells" in study("run", folder, "--out", out).err
    assert outcomes(out) == {("scored", "recovered"): 2}
    assert (out / "journal.jsonl").read_bytes() == journal
    run = read_results(out).run
    assert run.amended and any("graded anew" in n and "A reason." in n for n in run.notes)


def test_replies_to_another_request_are_not_regraded(asked, out):
    study("run", asked("checks.shorter = true"), "--model", SCRIPT, "--out", out)
    lock = (out / "lock.json").read_bytes()
    folder = asked("checks.shorter = true", instruction="Cut $section.")
    assert "more than its grading" in study("regrade", folder, "-o", out, *REASON, code=2).err
    assert (out / "lock.json").read_bytes() == lock


def test_a_cell_that_now_needs_another_round_is_resumed(asked, out, monkeypatch):
    folder = asked("checks.shorter = true", '{ name = "twice", rounds = 2 }')
    study("run", folder, "--model", SCRIPT, "--out", out)
    # This stands in for a later barkup, which refuses what an earlier one took.
    monkeypatch.setattr("barkup.editing.gate.read_reply", refusing())
    assert "2 unfinished cells" in study("regrade", folder, "--out", out, *REASON).err
    assert outcomes(out) == {("missing", None): 2}
    study("run", folder, "--out", out)
    assert [(c.outcome, c.rounds) for c in read_results(out).cells] == [("still-invalid", 2)] * 2


def refusing():
    return lambda _, *more, **options: read_reply("No.", *more, **options)


@pytest.mark.parametrize(
    ("body", "code", "expected"),
    [
        ("return 'nine' in dumps(edited)", 0, {("scored", "recovered"): 2}),
        ("return 'Too long.'", 0, {("scored", "valid-but-wrong"): 2}),
        ("return 1 / 0", 3, {("invalid", None): 1, ("missing", None): 1}),
        ("pass", 3, {("invalid", None): 1, ("missing", None): 1}),
    ],
)
def test_an_own_function_grades_and_a_broken_one_scores_nothing(asked, out, body, code, expected):
    folder = asked('checks.function = "mine.py:ok"')
    (folder / "mine.py").write_text(f"from barkup import dumps\ndef ok(task, edited): {body}")
    study("run", folder, "--model", SCRIPT, "--out", out, code=code)
    assert outcomes(out) == expected
    (folder / "mine.py").write_text("def ok(task, edited): return True")
    assert "the check mine.py:ok changed" in study("run", folder, "--out", out, code=2).err
    study("regrade", folder, "--out", out, *REASON)
    study("run", folder, "--out", out)
    assert outcomes(out) == {("scored", "recovered"): 2}


def test_a_task_cannot_name_code_outside_the_study(asked):
    said = study("plan", asked('checks.function = "../mine.py:ok"'), code=2).err
    assert "must be in the study's folder" in said


def test_the_controls_never_pass_a_task_with_no_known_answer(asked, out):
    study("run", asked("checks.keeps.links = true"), "--model", ORACLE, "--model", ECHO, "-o", out)
    assert not any(cell.succeeded for cell in read_results(out).cells)
    assert report(out)["statuses"] == {"excluded": 2, "scored": 2}


def test_any_listed_answer_is_right(asked, out):
    keys = 'document = "a.md"\nexpected = ["one.md", "two.md"]'
    folder = asked(keys, '"default", "anchored", "rewrite"', "Cut the aside.")
    (folder / "one.md").write_text(TEXT.format("a").replace(" rather", ""))
    (folder / "two.md").write_text(TEXT.format("a").replace(", which is rather early", ""))
    study("run", folder, "--model", SCRIPT, "--model", ORACLE, "--out", out)
    failed = [(c.model, c.arm) for c in read_results(out).cells if not c.succeeded]
    assert failed == [(SCRIPT, "rewrite")]


@pytest.mark.parametrize("seeded", [False, True])
def test_tasks_on_one_document_are_one_cluster(tmp_path, out, seeded):
    text = "".join(f"Word{n}.\n\n" for n in range(12))
    rows = [
        {
            "id": f"t{n}",
            "instruction": f"Delete Word{n}.",
            "document": {
                "format": "markdown",
                "text": text.replace("\n", "\r\n" if n % 2 else "\n"),
            },
            "expected": {"format": "markdown", "text": text.replace(f"Word{n}.\n\n", "")},
            **({"class": "prose", "corrupted": "No."} if seeded else {}),
        }
        for n in range(12)
    ]
    (tmp_path / "tasks.jsonl").write_text("\n".join(map(json.dumps, rows)))
    (tmp_path / "study.toml").write_text('cases = "tasks.jsonl"\narms = ["default", "rewrite"]')
    assert {task.cluster for task in load_study(tmp_path).design.tasks} == {"the document of t0"}
    assert "the 12 tasks come from 1 document" in study("plan", tmp_path).out
    assert "Too few documents" in study("lock", tmp_path, "--model", ORACLE, "--out", out).err


def test_a_shipped_study_runs_on_other_documents(tmp_path, out):
    (folder := tmp_path / "documents").mkdir()
    for name in ("studies/everyday/on-call.yaml", "studies/everyday/dog-sitting.md"):
        shutil.copy(ROOT / "corpus" / name, folder)
    text = {"type": "text", "text": "Meet on Monday, please.", "styles": {}}
    block = {"id": "b", "type": "paragraph", "props": {}, "content": [text], "children": []}
    (folder / "note.json").write_text(json.dumps([block]))
    rows = [
        json.dumps(case.to_dict())
        for case in load_study("feedback-arms", cases=folder).design.cases.values()
    ]
    (tmp_path / "cases.jsonl").write_text("\n".join(rows[:4]))
    study("run", "feedback-arms", "--cases", tmp_path / "cases.jsonl", "--model", ORACLE, "-o", out)
    cells = read_results(out).cells
    assert {(cell.format, cell.outcome) for cell in cells} == {
        ("yaml", "recovered"),
        ("blocknote", "recovered"),
        ("markdown", "recovered"),
    }


def test_a_stored_run_of_the_third_version_opens_with_its_new_grades():
    cells = read_results(ROOT / "tests/study/samples/version-3").cells
    assert [(cell.kind, cell.outcome) for cell in cells] == [("shorten", "recovered")] * 2


@pytest.mark.parametrize("faults", [[], ["--no-faults"]])
def test_seeded_documents_take_their_grammar_to_any_study(tmp_path, out, faults):
    cases, document = tmp_path / "cases.jsonl", ROOT / "corpus/documents/course.json"
    line = [document, "--grammar", "course", "--count", 2, "-o", cases, *faults]
    assert CliRunner().invoke(seed_command.app, list(map(str, line))).exit_code == 0
    assert ("corrupted" in cases.read_text()) == (not faults)
    study("run", "feedback-arms", "--cases", cases, "--model", ORACLE, "--out", out)
    assert outcomes(out) == {("scored", "recovered"): 6}
