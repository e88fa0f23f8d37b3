import json

import pytest

from barkup.formats import Grammar, dump_bytes, load, loads
from barkup.formats.files import shipped
from barkup.seeding.cases import read_cases, seed, write_cases
from barkup.seeding.generate import generate_tasks, task_for
from barkup.seeding.grading import differences
from barkup.seeding.matrix import Matrix

TOPIC = """\
<?xml version="1.0" encoding="{encoding}"?>
<topic id="pump">
  <section id="one" audience="novice">
    <p>Open the valve, and leave the valve open. It&#8217;s the café pump.</p>
    <p>Wait for the <b>green</b> light.</p>
  </section>
  <!-- Checked in May. -->
  <section audience="expert">
    <p>Drain the tank.</p>
  </section>
</topic>
"""


def topic(encoding="UTF-8"):
    return loads(TOPIC.format(encoding=encoding).encode(encoding))


def ids_of(document, kind):
    return [node.id for node in document if node.type == kind]


def through_a_file(tasks, matrix, grammar=None):
    cases, failures = seed(tasks, matrix)
    assert not failures
    return read_cases(write_cases(cases).encode(), "cases", grammar)


@pytest.mark.parametrize("encoding", ["UTF-8", "UTF-16", "ISO-8859-1"])
def test_a_case_holds_the_file_byte_for_byte(matrices, encoding):
    document = topic(encoding)
    cases = through_a_file(generate_tasks(None, count=5, document=document), matrices["published"])
    edits = [case.task.edit for case in cases]
    assert edits == ["set-attribute", "replace-text", "remove", "insert", "move"]
    assert all(dump_bytes(case.task.document) == dump_bytes(document) for case in cases)
    assert "tree" not in cases[0].to_dict()


def test_an_edited_document_is_stored_in_the_handles_that_it_will_load_with(matrices):
    document = topic()
    first, _, last = ids_of(document, "p")
    edited = document.apply([{"op": "remove", "id": first}]).document
    [case] = through_a_file([task_for(edited, [{"op": "remove", "id": last}])], matrices["wild"])
    assert case.task.focus != (last,)
    assert case.task.focus[0] in case.task.instruction
    assert b"Drain" not in dump_bytes(case.task.expected)


def test_an_editors_document_is_seeded_under_its_grammar(matrices):
    grammar = Grammar.load("tiptap")
    document = load(shipped("corpus") / "documents" / "meeting-notes.tiptap.json", grammar)
    tasks = generate_tasks(grammar, count=10, document=document, matrix=matrices["wild"])
    cases = through_a_file(tasks, matrices["wild"], grammar)
    assert {case.fault_class for case in cases} == set(matrices["wild"].operators)


@pytest.mark.parametrize(
    ("fault_class", "find", "reason", "hint"),
    [
        ("paraphrased-find", "café the pump", "no-match", "exactly"),
    ],
)
def test_a_find_that_matches_nothing(matrices, fault_class, find, reason, hint):
    document = topic()
    edit = {"op": "replace-text", "id": "one", "find": "café pump", "with": "café tap"}
    [case] = through_a_file([task_for(document, [edit])], matrices["text"].only(fault_class))
    assert (case.corrupted[0]["find"], case.issues[0].reason) == (find, reason)
    assert hint in case.issues[0].hint


def test_a_find_that_matches_twice(matrices):
    edit = {"op": "replace-text", "id": "one", "find": "the valve open", "with": "the vent open"}
    [case] = through_a_file([task_for(topic(), [edit])], matrices["text"].only("ambiguous-find"))
    assert case.corrupted == [edit | {"find": "valve", "with": "vent"}]
    assert case.issues[0].reason == "several-matches"


def test_grading_sees_words_and_markup_but_not_new_ids_or_indentation(matrices):
    document = topic()
    second, new = ids_of(document, "p")[1], {"type": "p", "text": "Close it."}
    task = task_for(document, [{"op": "insert", "node": new, "after": second}])
    [case] = through_a_file([task], matrices["published"])

    def graded(node, *more):
        patch = [{"op": "insert", "node": node, "parentId": "one"}, *more]
        return differences(case.task, case.task.document.apply(patch).document)

    assert graded(new) == graded(new | {"id": "mine"}) == []
    assert not differences(case.task, loads(dump_bytes(task.expected).replace(b"  ", b"\t")))
    assert 'reads "Shut it.", expected "Close it."' in graded(new | {"text": "Shut it."})[0]
    plain = {"op": "set-text", "id": second, "text": "Wait for the green light."}
    assert '"green" should be in "strong"' in graded(new, plain)[0]
    assert graded(new, {"op": "set-attribute", "id": second, "key": "id", "value": "x"})


def test_a_stored_case_opens_though_barkup_now_forgives_its_fault(matrices):
    edit = {"op": "replace-text", "id": "one", "find": "It\u2019s the", "with": "It\u2019s our"}
    [case] = through_a_file([task_for(topic(), [edit])], matrices["text"])
    straightened = [edit | {"find": "It's the"}]
    stored = {"caseVersion": 1, "class": "straightened-quotes", "corrupted": straightened}
    [old] = read_cases(json.dumps(case.to_dict() | stored).encode(), "cases", None)
    assert (old.fault_class, old.corrupted) == ("straightened-quotes", straightened)
    assert old.issues[0].reason == "no-match"


def test_a_matrix_that_names_a_retired_class_gets_its_successor():
    text = 'edits.replace-text = ["straightened-quotes", "ambiguous-find"]'
    assert list(Matrix.from_toml(text, "old").operators) == ["paraphrased-find", "ambiguous-find"]
