import pytest

from barkup import BarkupError, Document, Issue, Policy
from tests.core.samples import (
    COURSE,
    box,
    boxes,
    course,
    insert,
    move,
    node,
    put,
    reasons,
    remove,
    rename,
    unset,
)

FINE = rename("c", "Sailing")
TOLERANT = Policy(tolerate_existing=True)


@pytest.mark.parametrize(
    ("operation", "reason", "node_id", "hint"),
    [
        (remove("knost"), "unknown-id", "knost", 'Did you mean "knots"?'),
        ({"op": "remvoe", "id": "q1"}, "unknown-op", "q1", 'Did you mean "remove"?'),
        (remove("knots") | {"key": "minutes"}, "unknown-field", "knots", '"remove-attribute"'),
        ({"op": "add", "path": "/a"}, "json-patch", None, '"set-attribute"'),
        ({"op": "set-name", "id": "q1"}, "missing-field", "q1", '"id" and "name"'),
        (move("q1"), "missing-placement", "q1", "sibling"),
        (move("q1", after="intro", before="knots"), "several-placements", "q1", "sibling"),
        (move("q1", after="c"), "root-anchor", "c", '"parentId"'),
        (move("quiz", after="q1"), "move-into-self", "quiz", 'outside "quiz"'),
        (unset("knots", "minute"), "absent-attribute", "knots", 'Did you mean "minutes"?'),
        (insert({"type": "lesson", "title": "A"}, after="q1"), "unknown-field", None, "inside"),
    ],
)
def test_a_failed_operation_has_its_index_and_a_hint(operation, reason, node_id, hint):
    (issue,) = course().apply([FINE, operation]).issues
    assert (issue.code, issue.reason, issue.node_id) == ("invalid-patch", reason, node_id)
    assert (issue.path, issue.op_index, issue.caused_by) == ("(patch op 1)", 1, None)
    assert hint in issue.hint


def test_grammar_issues_come_in_document_order_with_their_causes():
    patch = [
        unset("q1", "prompt"),
        FINE,
        put("knots", "minutes", 95),
        move("welcome", after="quiz"),
    ]
    issues = [issue.to_dict() for issue in course().apply(patch).issues]
    assert [(each["code"], each["nodeId"], each["causedBy"]) for each in issues] == [
        ("invalid-child", "basics", 3),
        ("invalid-attribute-value", "knots", 2),
        ("missing-attribute", "q1", 0),
    ]
    assert issues[0]["hint"] == '"reading" can go in "lesson".'
    assert issues[1]["path"] == "course(Sailing) > module(week 1) > lesson"
    assert issues[1]["attribute"] == "minutes"
    assert not any("opIndex" in each for each in issues)


def test_later_failures_are_listed_unless_they_follow_from_an_earlier_one():
    patch = [insert(box("new"), after="absent"), rename("new", "A"), remove("root")]
    assert [issue.op_index for issue in boxes().apply(patch).issues] == [0, 2]


def test_a_long_value_is_cut_short_in_a_message():
    (issue,) = course().apply([put("knots", "minutes", "x" * 100_000)]).issues
    assert len(issue.message) < 200


def flawed():
    quiz = node("quiz", "quiz", *(node("question", f"q{n}", prompt="?") for n in range(12)))
    lesson = node("lesson", "long", title="Long", minutes=500)
    module = node("module", "m", lesson, quiz, title="M")
    return Document.from_dict(node("course", "c", module, title="C"), COURSE)


def test_old_violations_reject_a_patch_and_are_blamed_on_no_operation():
    issues = flawed().apply([rename("long", "A")]).issues
    assert [(issue.node_id, issue.caused_by) for issue in issues] == [
        ("long", None),
        ("quiz", None),
    ]
    assert flawed().apply([unset("long", "minutes"), remove("q0"), remove("q1")]).ok


@pytest.mark.parametrize(
    ("operation", "expected"),
    [
        (put("long", "title", "Longer"), []),
        (move("long", after="quiz"), []),
        (remove("q0"), []),
        (put("long", "minutes", 400), ["schema-violation"]),
        (unset("long", "title"), ["missing-attribute"]),
        (insert(node("question", "q", prompt="?"), after="q0"), ["too-many-children"]),
    ],
)
def test_tolerance_reports_only_what_is_new_or_worse(operation, expected):
    assert reasons(flawed().apply([operation], policy=TOLERANT)) == expected


def test_a_tolerated_violation_is_not_forgotten():
    assert flawed().apply([FINE], policy=TOLERANT).document.check() != ()


def guarded(patch, **policy):
    document = boxes(box("a", box("a1", box("a2"))), box("b"))
    return document.apply(patch, policy=Policy(**policy))


@pytest.mark.parametrize(
    ("policy", "allowed", "refused", "reason"),
    [
        ({"within": "a"}, [rename("a2", "x")], [rename("b", "x")], "outside-scope"),
        ({"within": "a"}, [remove("a")], [move("a", after="b")], "outside-scope"),
        ({"within": "a"}, [move("a2", after="a1")], [move("a2", after="b")], "outside-scope"),
        ({"within": ["a"]}, [], [move("b", parentId="a"), remove("b")], "outside-scope"),
        (
            {"within": "a"},
            [insert(box("n"), parentId="a")],
            [insert(box("n"), after="a")],
            "outside-scope",
        ),
        ({"locked": "a1"}, [rename("a", "x")], [put("a2", "text", "x")], "locked-node"),
        ({"locked": "a1"}, [move("a", after="b")], [move("a1", after="b")], "locked-node"),
        ({"locked": "a1"}, [remove("b")], [remove("a")], "locked-node"),
        ({"locked": "a1"}, [move("b", after="a1")], [move("b", after="a2")], "locked-node"),
        ({"locked": "a1"}, [], [remove("a"), insert(box("a1"), after="b")], "locked-node"),
        ({"max_removals": 2}, [remove("a1")], [remove("a")], "too-many-removals"),
        (
            {"max_removals": 0},
            [insert(box("n"), after="b"), remove("n")],
            [remove("b")],
            "too-many-removals",
        ),
        (
            {"refuse_elisions": True},
            [put("b", "text", "The rest is unchanged.")],
            [put("b", "text", "Hello ... (rest unchanged)")],
            "elision",
        ),
    ],
)
def test_a_guard_allows_one_patch_and_refuses_another(policy, allowed, refused, reason):
    assert guarded(allowed, **policy).ok
    assert guarded(refused).ok
    (issue,) = guarded(refused, **policy).issues
    assert (issue.code, issue.reason, issue.op_index) == ("policy-violation", reason, 0)


def test_validators_see_only_sound_documents_and_may_object():
    seen = []

    def validator(document, changes):
        seen.append((document.node("b").name, changes[0].op))
        return ["Too short.", Issue("house-style", "tone", "Too dull.")]

    assert reasons(guarded([put("b", "text", 1)], validators=validator)) == ["wrong-type"]
    assert reasons(guarded([rename("b", "x")], validators=validator)) == ["validator", "tone"]
    assert seen == [("x", "set-name")]


@pytest.mark.parametrize("answer", [None, "", [], ()])
def test_a_validator_without_objections(answer):
    assert guarded([], validators=lambda *_: answer).ok


@pytest.mark.parametrize(
    "policy",
    [
        {"locked": "mistyped"},
        {"within": None},
        {"locked": ["a", 7]},
        {"max_removals": "3"},
        {"max_removals": -1},
        {"validators": "module:name"},
        *({"validators": lambda *_, bad=bad: bad} for bad in (False, True, 5, [None])),
    ],
)
def test_a_mistaken_policy_raises(policy):
    with pytest.raises(BarkupError):
        guarded([], **policy)


def test_other_wrong_usage_raises():
    document = boxes()
    for mistake in (
        lambda: document.apply([], policy={}),
        lambda: document.apply([], base={}),
        lambda: document.apply([remove("absent")]).document,
        lambda: document.node(["root"]),
        lambda: document.path(None),
        lambda: Document.from_dict(box("a"), "page"),
    ):
        with pytest.raises(BarkupError):
            mistake()
