"""The cases that ship with barkup, and the stored ones of version 2."""

from collections import Counter
from pathlib import Path

import pytest

from barkup.formats import dumps
from barkup.formats.files import shipped
from barkup.seeding.cases import read_cases
from barkup.seeding.tasks import read_tasks


def cases_in(path):
    return read_cases(path.read_bytes(), path.name, None)


def tasks_in(path):
    return read_tasks(path.read_bytes(), path.name, None)


@pytest.mark.parametrize(
    ("study", "tasks", "documents", "most"),
    [("retry-or-repair", 70, 35, 2), ("edit-formats", 72, 33, 3)],
)
def test_a_study_has_a_few_distinct_tasks_on_each_document(study, tasks, documents, most):
    folder = shipped("studies") / study
    scored = tasks_in(folder / "cases.jsonl.gz")
    clusters = Counter(task.extra["cluster"] for task in scored)
    assert len(clusters) == documents and max(clusters.values()) == most
    assert len({task.instruction for task in scored}) == tasks
    assert len({dumps(task.expected) for task in scored}) == tasks
    tried = {dumps(task.document) for task in tasks_in(folder / "development.jsonl.gz")}
    assert tried.isdisjoint(dumps(task.document) for task in scored)


def test_stored_cases_of_version_2_open_with_their_own_grammar():
    *visible, hidden = cases_in(Path(__file__).parents[1] / "samples/version-2/cases.jsonl")
    assert [case.to_dict()["caseVersion"] for case in visible] == [3, 3]
    assert any(word in hidden.issues[0].message for word in hidden.hidden_cause)
