import gzip
import json
from collections import Counter
from dataclasses import replace

import pytest

from barkup.document.document import Document
from barkup.editing.conversation import Conversation
from barkup.editing.settings import Settings
from barkup.errors import BarkupError
from barkup.seeding.cases import holds_cases, read_cases, seed, write_cases
from barkup.seeding.generate import generate_tasks, task_for
from barkup.seeding.grading import differences
from barkup.seeding.matrix import Matrix, load_matrix
from barkup.seeding.operators import Fault, NotApplicable
from barkup.seeding.tasks import read_tasks

REMOVAL = [{"op": "remove", "id": "t2"}]


@pytest.fixture
def task(page, tree):
    return task_for(Document.from_dict(tree, page), REMOVAL, "one")


def lines(*rows):
    return "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows).encode()


def matrix_of(operator, header=""):
    return Matrix.from_toml(f'{header}\nfallback = ["mine"]', "mine", {"mine": operator})


def reasons_by_class(cases):
    return {(case.fault_class, case.issues[0].reason) for case in cases}


def test_each_published_task_gets_its_published_class(shared, page, matrices):
    data = (shared / "conformance" / "study-aj-tasks.jsonl.gz").read_bytes()
    cases, failures = seed(read_tasks(data, "tasks", page), matrices["published"])
    assert (len(cases), failures) == (45, [])
    assert all(case.fault_class == case.task.extra["publishedClass"] for case in cases)


@pytest.mark.parametrize("name", ["published", "wild"])
def test_published_edits_are_seeded_with_derived_patches(shared, page, matrices, name):
    rows = map(json.loads, (shared / "conformance" / "edit-tasks.jsonl").read_bytes().splitlines())
    tasks = read_tasks(lines(*(row | {"patch": None} for row in rows)), "tasks", page)
    cases, failures = seed(tasks, matrices[name])
    assert (len(cases), failures) == (80, [])


def test_the_default_matrix_has_the_published_totals(page, matrices):
    cases, _ = seed(generate_tasks(page, count=45), matrices["published"])
    assert Counter(case.fault_class for case in cases) == {
        "dangling-id": 15,
        "missing-field": 12,
        "malformed-op": 9,
        "bad-anchor": 6,
        "unknown-attribute": 3,
    }
    assert reasons_by_class(cases) == {
        ("dangling-id", "unknown-id"),
        ("missing-field", "missing-field"),
        ("missing-field", "missing-placement"),
        ("malformed-op", "unknown-op"),
        ("bad-anchor", "root-anchor"),
        ("unknown-attribute", "unknown-attribute"),
    }


def test_wild_faults_are_rejected_for_what_they_are(course, matrices):
    cases, _ = seed(generate_tasks(course, count=25, matrix=matrices["wild"]), matrices["wild"])
    assert reasons_by_class(cases) == {
        ("cut-off", "cut-off"),
        ("wrong-type", "wrong-type"),
        ("json-patch", "json-patch"),
        ("illegal-child", "invalid-child"),
        ("move-into-self", "move-into-self"),
    }
    text = write_cases(cases)
    assert write_cases(read_cases(text.encode(), "cases", course)) == text


@pytest.fixture(scope="module")
def hidden_cases(course, matrices):
    matrix = matrices["hidden-causes"]
    cases, _ = seed(generate_tasks(course, count=40, matrix=matrix), matrix)
    return read_cases(write_cases(cases).encode(), "cases", course)


def test_hidden_classes_are_balanced_and_have_one_issue_each(hidden_cases):
    found = Counter((case.fault_class, *(i.reason for i in case.issues)) for case in hidden_cases)
    assert found == {
        ("id-collision", "duplicate-id"): 10,
        ("hidden-enum", "schema-violation"): 10,
        ("hidden-range", "schema-violation"): 10,
        ("hidden-reference", "dangling-ref"): 10,
    }


@pytest.mark.parametrize("view", ["markup", "json"])
def test_a_hidden_cause_is_in_the_issue_and_not_in_the_prompt(hidden_cases, view):
    for case in hidden_cases:
        task, settings = case.task, Settings(view=view, show_rules=False)
        messages = Conversation(task.document, task.instruction, task.focus, settings).messages
        prompt = " ".join(message["content"] for message in messages)
        assert not any(f'"{word}"' in prompt for word in case.hidden_cause)
        assert any(word in case.issues[0].message for word in case.hidden_cause)


def test_any_task_on_any_grammar_can_have_an_id_collision(page, matrices):
    cases, failures = seed(generate_tasks(page, count=10), matrices["hidden-causes"])
    assert not failures
    assert reasons_by_class(cases) == {("id-collision", "duplicate-id")}
    assert all("nsert a new" in case.task.instruction for case in cases)


@pytest.mark.parametrize(
    ("operator", "header", "reason"),
    [
        (lambda task: task.patch, "", "The corrupted patch is accepted"),
        (lambda task: None, "", "returned nothing"),
        (lambda task: [{"op": {1, 2}}], "", "which is not JSON"),
        (lambda task: 1 / 0, "", "ZeroDivisionError"),
        (lambda task: "No.", "hidden = true", "names no hidden cause"),
        (lambda task: Fault("No.", None, ("b1",)), "hidden = true", 'the prompt shows "b1"'),
    ],
)
def test_a_case_that_cannot_be_made_is_reported(task, operator, header, reason):
    cases, [(task_id, said)] = seed([task], matrix_of(operator, header))
    assert (cases, task_id) == ([], "one")
    assert reason in said


def test_a_wrong_task_is_reported(task, matrices):
    wrong = {
        "does not give the expected tree": replace(task, expected=task.document),
        "correct patch is rejected": replace(task, patch=[{"op": "remove", "id": "x"}]),
        "is empty": replace(task, patch=[]),
        "not in the tree": replace(task, focus=("x",)),
    }
    _, failures = seed(wrong.values(), matrices["published"])
    assert all(part in said for part, (_, said) in zip(wrong, failures, strict=True))


def test_an_operator_may_change_its_copy_and_decline(task):
    def spoil(task):
        task.patch[0]["id"] = "nowhere"
        return task.patch

    def decline(task):
        raise NotApplicable("Not this one.")

    matrix = Matrix.from_toml('edits.remove = ["a", "b"]', "m", {"a": decline, "b": spoil})
    [case], _ = seed([task], matrix)
    assert (case.fault_class, case.task.patch) == ("b", [{"op": "remove", "id": "t2"}])


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("edits = [", "is not TOML"),
        ("version = 2", "has version 2"),
        ("", "names no class"),
        ("hiden = true", 'Did you mean "hidden"'),
        ('hidden = "yes"', "must be a boolean"),
        ('edits.mvoe = ["cut-off"]', 'Did you mean "move"'),
        ('edits.move = "cut-off"', "must be an array"),
        ('edits.move = ["cutoff"]', 'Did you mean "cut-off"'),
        ('edits.move = ["no_such_module:f"]', "Cannot import"),
        ('edits.move = ["math:pi"]', "not a function"),
        ("operators.mine = 3", "module:function"),
    ],
)
def test_a_bad_matrix_is_explained(text, reason):
    with pytest.raises(BarkupError, match=reason):
        Matrix.from_toml(text, "bad")


@pytest.mark.parametrize(
    "saved",
    [
        gzip.compress,
        lambda data: data.decode().encode("utf-16"),
        lambda data: data.decode().encode("utf-8-sig"),
        lambda data: b"\r\n \r\n" + data.replace(b"\n", b"\r\n\r\n"),
    ],
)
def test_tasks_are_read_however_they_were_saved(task, page, saved):
    rows = [task.to_dict() | {"id": name, "note": "a\u2028b"} for name in "xy"]
    assert [each.to_dict() for each in read_tasks(saved(lines(*rows)), "t", page)] == rows


def test_other_fields_are_kept_even_where_a_case_has_the_same(task, page, matrices):
    data = lines(task.to_dict() | {"cluster": 7, "class": "easy"})
    [case], _ = seed(read_tasks(data, "t", page), matrices["published"])
    row = case.to_dict()
    assert (row["cluster"], row["task.class"], row["class"]) == (7, "easy", "dangling-id")
    assert holds_cases(lines(row)) and not holds_cases(data)
    [again], _ = seed(read_tasks(lines(row), "t", page), matrices["published"])
    assert again.to_dict() == row


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        ({"id": "one"}, "also on line 1"),
        ({"tree": None}, 'needs "tree"'),
        ({"focus": "t2"}, "array of ids"),
        ({"expected": {"children": []}}, '"expected" cannot be read'),
        ({"corrupted": REMOVAL}, "is accepted"),
        ({"caseVersion": 4}, "has version 4"),
        ({"hiddenCause": ["t2"]}, "not hidden"),
    ],
)
def test_a_bad_row_is_named_by_its_line(task, page, matrices, change, reason):
    row = seed([task], matrices["published"]).cases[0].to_dict()
    with pytest.raises(BarkupError, match=f"^cases, line 2: .*{reason}"):
        read_cases(lines(row, row | {"id": "two"} | change), "cases", page)


@pytest.mark.parametrize(
    "data", [b"", b"[1]", b"{", gzip.compress(b"{}", mtime=0)[:-6], b"\xff\x80"]
)
def test_what_is_not_a_file_of_tasks_is_refused(page, data):
    with pytest.raises(BarkupError, match=r"^tasks"):
        read_tasks(data, "tasks", page)


def test_grading_ignores_the_ids_of_new_nodes_only(page, tree):
    document = Document.from_dict(tree, page)

    def image(**fields):
        return {"op": "insert", "node": {"type": "image-atom", **fields}, "after": "t1"}

    def graded(*patch):
        return differences(task_for(document, [image()]), document.apply(patch).document)

    renewed = {"op": "insert", "node": {"type": "text-atom", "attributes": {"maxLength": 80}}}
    assert graded(image(id="mine")) == []
    assert graded() == [
        "document > page > block: holds text-atom and text-atom, "
        "expected text-atom, image-atom and text-atom."
    ]
    assert "the name" in graded(image(name="extra"))[0]
    assert graded(image(), *REMOVAL, renewed | {"parentId": "b1"}) == ['The id "t2" is gone.']
    assert (
        "holds text-atom, expected"
        in graded(image(), {"op": "move", "id": "b2", "before": "b1"})[0]
    )
    changed = {"op": "set-attribute", "id": "t3", "key": "maxLength", "value": 81}
    assert graded(image(), changed)[0].endswith('"maxLength" is 81, expected 80.')


def test_a_reference_to_a_new_node_follows_its_id(course):
    quiz = {
        "type": "quiz",
        "id": "q",
        "children": [{"type": "question", "attributes": {"prompt": "?"}}],
    }
    module = {"type": "module", "id": "m", "attributes": {"title": "M"}, "children": [quiz]}
    tree = {"type": "course", "id": "c", "attributes": {"title": "C"}, "children": [module]}
    document = Document.from_dict(tree, course)

    def patch(new_id):
        lesson = {"type": "lesson", "id": new_id, "attributes": {"title": "L"}}
        cover = {"op": "set-attribute", "id": "q", "key": "covers", "value": new_id}
        return [{"op": "insert", "node": lesson, "before": "q"}, cover]

    assert not differences(task_for(document, patch("a")), document.apply(patch("b")).document)


def test_a_patch_that_cannot_be_derived_fails_its_own_task_alone(task, page, matrices):
    row = task.to_dict()
    other_root = row | {"id": "two", "patch": None, "expected": row["expected"] | {"id": "other"}}
    cases, failures = seed(read_tasks(lines(row, other_root), "t", page), matrices["published"])
    assert [case.task.id for case in cases] == ["one"]
    [(name, reason)] = failures
    assert name == "two" and "no patch replaces the root" in reason


def test_the_wrong_grammar_is_not_blamed_on_the_patch(task, course, matrices):
    _, [(_, reason)] = seed(read_tasks(lines(task.to_dict()), "t", course), matrices["published"])
    assert reason.startswith("The tree breaks the grammar")


def test_too_few_tasks_come_with_the_reasons(page):
    matrix = matrix_of(lambda task: None, "balanced = true")
    document = Document.from_dict({"type": "document", "id": "d"}, page)
    with pytest.raises(BarkupError, match=r"(?s)Only 0 tasks.*returned nothing"):
        generate_tasks(page, count=1, document=document, matrix=matrix, skipped=[].append)


def test_a_misspelt_class_is_not_passed_over(task, tmp_path):
    published = load_matrix("published", tmp_path)
    seeded = seed([replace(task, extra={"seedAs": "dangling"})], published)
    assert seeded.cases == []
    assert seeded.failures == [
        ("one", 'There is no class "dangling" to seed. Did you mean "dangling-id"?')
    ]


def test_a_class_of_another_matrix_is_passed_over(task, tmp_path):
    published = load_matrix("published", tmp_path)
    (case,) = seed([replace(task, extra={"seedAs": "near-miss"})], published).cases
    assert case.fault_class == "dangling-id"
