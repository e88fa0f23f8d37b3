"""Arms that ask for quoted edits, and the faults that are seeded in them."""

import json
from pathlib import Path

import pytest

from barkup.formats import load
from barkup.seeding import seed
from barkup.seeding.cases import write_cases
from barkup.seeding.generate import edits_named, tasks_on
from barkup.seeding.matrix import load_matrix
from barkup.study.protocol import load_study
from barkup.study.results import read_results
from tests.study.kit import ECHO, ORACLE, study

DOCUMENTS = Path(__file__).parents[2] / "corpus/studies/everyday"
NAMES = ("allotment-rules.md", "cli-readme.md", "job-advert.html", "trip-plan.tiptap.json")
REASONS = {
    "near-miss": "no-match",
    "two-matches": "several-matches",
    "open-fence": "beyond-quote",
    "dropped-link": "lost-content",
}


def cases_of(matrix, count, edits="everyday"):
    documents, matrix = (
        {name: load(DOCUMENTS / name) for name in NAMES},
        load_matrix(matrix, Path()),
    )
    tasks = tasks_on(
        documents,
        edits_named(edits),
        count=count,
        exactly=True,
        seed=1,
        matrix=matrix,
        skipped=print,
    )
    return seed(tasks, matrix).cases


@pytest.fixture(scope="module")
def quoted():
    return cases_of("quoted", 12)


def study_of(folder, cases, arms):
    (folder / "cases.jsonl").write_text(write_cases(cases))
    (folder / "study.toml").write_text(f'cases = "cases.jsonl"\narms = [{arms}]')
    return folder


def ways(folder):
    design = load_study(folder).design
    return {
        arm: {"<<<<<<< SEARCH" in design.messages(t.id, arm)[0]["content"] for t in design.tasks}
        for arm in design.arms
    }


def test_each_class_is_rejected_for_its_own_reason(quoted):
    assert {case.fault_class: case.issues[0].reason for case in quoted} == REASONS


def test_the_oracle_answers_each_arm_in_its_own_way(quoted, tmp_path, out):
    folder = study_of(tmp_path, quoted, '"hinted", "unseeded", "anchored", "search-replace"')
    study("run", folder, "--model", ORACLE, "--model", ECHO, "--out", out)
    for cell in read_results(out).cells:
        assert cell.succeeded == (cell.model == ORACLE) or cell.arm == "search-replace"
        if cell.model == ORACLE:
            reply = cell.transcript[-1]["content"]
            assert cell.succeeded and reply.startswith("<<<<<<<") == (cell.arm != "anchored")
        if cell.arm == "hinted":
            assert cell.transcript[2]["content"].startswith("<<<<<<< SEARCH")


def test_arms_follow_a_fault_in_a_patch_by_id_but_the_default_does_not(tmp_path):
    cases = cases_of("published", 4)
    folder = study_of(tmp_path, cases, '"hinted", "unseeded", "default"')
    assert ways(folder) == {"hinted": {False}, "unseeded": {False}, "default": {True}}
    assert '"unseeded" and "default" also differ in edits' in study("plan", folder).out
    study_of(tmp_path, cases, '{ name = "a", seeded = true, edits = "quoted" }')
    assert "is in anchored ones" in study("plan", folder, code=2).err


def test_a_request_that_names_an_id_is_asked_with_ids(tmp_path):
    assert ways(study_of(tmp_path, cases_of("published", 4, "by-id"), '"default"')) == {
        "default": {False}
    }


def test_a_schema_makes_no_difference_to_quoted_edits_and_plan_says_so(quoted, tmp_path):
    arms = '{ name = "a", structured = true }, { name = "b", structured = false }'
    plan = json.loads(study("plan", study_of(tmp_path, quoted[:2], arms), "--json").out)
    assert any("come to the same" in line for line in plan["findings"])


def test_plan_says_that_arms_differ_in_their_edits(quoted, tmp_path):
    shown = study("plan", study_of(tmp_path, quoted[:2], '"default", "anchored", "rewrite"')).out
    assert "differ in edits: unset in default; anchored in anchored." in shown
    assert "are the same" not in shown
