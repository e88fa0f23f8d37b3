"""An operation that is defined only here gets every guard and is offered to a model."""

import json

import pytest

import barkup
from barkup import Policy
from barkup.document.nodes import elements
from barkup.patch.operations.base import Operation, required
from barkup.patch.operations.table import OPERATIONS, register

SOURCE = "<r><list id='l'><i id='a'>1</i><i>2</i><i>3</i></list><p id='p'>x</p></r>"
PATCH = [{"op": "keep-first", "id": "l"}]


class KeepFirst(Operation):
    name, summary = "keep-first", "Remove all of a node's children but the first"
    id: str = required("id")

    def apply(self, draft):
        for child in elements(draft.subtree(self.id))[1:]:
            draft.remove(child.id)
        return self.change(self.id)


@pytest.fixture
def document():
    register(KeepFirst)
    yield barkup.loads(SOURCE)
    del OPERATIONS[KeepFirst.name]


def reasons(result):
    return [issue.reason for issue in result.issues]


def test_it_is_locked_out(document):
    second = elements(document.node("l"))[1]
    assert reasons(document.apply(PATCH, policy=Policy(locked=[second]))) == ["locked-node"]
    assert reasons(document.apply(PATCH, policy=Policy(within=["p"]))) == ["outside-scope"]
    assert document.apply(PATCH, policy=Policy(locked=["a"], within=["l"])).ok


def test_its_removals_are_counted(document):
    assert reasons(document.apply(PATCH, policy=Policy(max_removals=1))) == ["too-many-removals"]
    assert document.apply(PATCH, policy=Policy(max_removals=2)).ok


@pytest.mark.parametrize(
    ("old", "new", "stale"),
    [(">3<", ">4<", True), ("</list>", "<i>5</i></list>", True), (">x<", ">y<", False)],
)
def test_it_is_stale_where_it_would_wipe_out_another_edit(document, old, new, stale):
    result = barkup.loads(SOURCE.replace(old, new)).apply(PATCH, base=document)
    assert [issue.code for issue in result.issues] == ["stale-patch"] * stale


def test_it_is_undone_through_a_save(document):
    result = document.apply(PATCH)
    saved = barkup.dumps(result.document)
    assert saved == SOURCE.replace("<i>2</i><i>3</i>", "")
    assert barkup.dumps(barkup.loads(saved).apply(result.inverse).document) == SOURCE


def test_it_is_offered_to_a_model_and_taken_from_one(document, by_id):
    sent = []

    def model(messages):
        sent.append(messages[0]["content"])
        return json.dumps(PATCH)

    assert barkup.edit(document, "Keep only the first item.", model).ok
    schemas = barkup.patch_schema(document), barkup.tool_definition("openai", document)
    for text in (sent[0], *map(json.dumps, schemas)):
        assert KeepFirst.name in text
        assert KeepFirst.summary in text
