import asyncio
import json
import re

import pytest

import barkup
from barkup.editing.feedback import CLOSING, OPENING, STYLES, Template
from tests.editing.kit import scripted

GOOD = '[{"op": "remove", "id": "map"}]'
BAD = '[{"op": "remove", "id": "mapp"}]'


def test_a_rejected_patch_is_answered_and_the_next_one_applied(brochure):
    model = scripted(BAD, GOOD)
    outcome = barkup.edit(brochure, "Drop the map", model)
    assert outcome.status == "applied"
    assert "map" in brochure
    assert "map" not in outcome.document
    roles = [message["role"] for message in outcome.transcript]
    assert roles == ["system", "user", "assistant", "user", "assistant"]
    assert 'No node has the id "mapp"' in model.calls[1][-1]["content"]
    assert [len(turn.issues) for turn in outcome.turns] == [1, 0]
    sent = sum(len(message["content"]) for call in model.calls for message in call)
    assert outcome.usage == (2, sent + len(BAD + GOOD), None, None)


def test_it_gives_up_after_three_rounds_with_the_original(brochure):
    outcome = barkup.edit(brochure, "Drop the map", scripted(BAD, None, BAD, GOOD))
    assert (outcome.status, outcome.usage.calls) == ("gave-up", 3)
    assert outcome.document is brochure
    assert not outcome
    assert outcome.result.issues[0].reason == "unknown-id"


def test_a_question_ends_the_loop(brochure):
    outcome = barkup.edit(brochure, "Change the price", scripted("NEED-INFO: Which tour?"))
    assert (outcome.status, outcome.question) == ("asked", "Which tour?")


def test_a_reply_stopped_by_length_is_never_applied_and_tokens_add_up(brochure):
    model = scripted(
        barkup.Reply(GOOD, "length", True, 10, 5), barkup.Reply("[]", "stop", False, 20, 1)
    )
    outcome = barkup.edit(brochure, "Drop the map", model)
    assert outcome.turns[0].issues[0].reason == "cut-off"
    assert "map" in outcome.document
    assert outcome.usage[2:] == (30, 6)


def test_a_model_that_changes_its_messages_spoils_nothing(brochure):
    def model(messages):
        messages.pop(0)["content"] = ""
        return GOOD

    assert barkup.edit(brochure, "Drop the map", model).transcript[0]["content"]


def test_async_and_sync_give_the_same_edit(brochure):
    model = scripted(BAD, GOOD)

    async def later(messages):
        return model(messages)

    awaited = asyncio.run(barkup.aedit(brochure, "Drop the map", later))
    assert awaited.to_dict() == barkup.edit(brochure, "Drop the map", scripted(BAD, GOOD)).to_dict()
    with pytest.raises(barkup.BarkupError, match="aedit"):
        barkup.edit(brochure, "Drop the map", later)


def test_a_policy_is_fed_back_like_any_issue(brochure):
    model = scripted(GOOD, "[]")
    barkup.edit(brochure, "Tidy up", model, policy=barkup.Policy(locked=["map"]))
    assert "policy-violation" in model.calls[1][-1]["content"]


def test_bad_arguments_cost_no_call(brochure):
    model = scripted()
    for arguments in ({"policy": barkup.Policy(locked=["x"])}, {"focus": ["x"]}, {"each": ["x"]}):
        with pytest.raises(barkup.BarkupError, match='"x"'):
            barkup.edit(brochure, "Drop the map", model, **arguments)
    assert not model.calls


def test_a_model_may_not_use_the_operations_of_an_inverse(brochure):
    restore = [
        {"op": "restore", "node": {"type": "block", "id": "b", "savedId": "b"}, "parentId": "front"}
    ]
    outcome = barkup.edit(brochure, "Add a block", scripted(json.dumps(restore), "[]"))
    assert outcome.turns[0].issues[0].reason == "unknown-op"


def for_each(operation):
    def model(messages):
        target = re.search(r'with id "([^"]+)" only', messages[1]["content"])[1]
        return json.dumps([operation(target)])

    return model


def test_a_fan_out_makes_one_edit_for_each_node_and_has_one_inverse(brochure):
    images = barkup.select(brochure, type="image-atom")
    caption = {"type": "text-atom", "attributes": {"maxLength": 9}}
    model = for_each(lambda target: {"op": "insert", "node": caption, "after": target})
    outcome = barkup.edit(brochure, "Add a caption", model, each=images)
    assert (outcome.usage.calls, len(outcome.document)) == (2, len(brochure) + 2)
    assert outcome.document.apply(outcome.result.inverse).document.to_dict() == brochure.to_dict()


@pytest.mark.parametrize(
    ("operation", "policy", "reason"),
    [
        (lambda _: {"op": "set-name", "id": "hero", "name": "x"}, None, "outside-scope"),
        (lambda id: {"op": "remove", "id": id}, barkup.Policy(max_removals=4), "too-many-removals"),
    ],
)
def test_a_fan_out_keeps_nothing_if_one_edit_fails(brochure, operation, policy, reason):
    model = for_each(operation)
    outcome = barkup.edit(brochure, "Go", model, each=["hero", "map"], policy=policy)
    assert outcome.turns[0].issues == ()
    assert (outcome.status, outcome.result.issues[0].reason) == ("gave-up", reason)
    assert outcome.document is brochure


def test_a_fan_out_skips_what_went_with_an_ancestor(brochure):
    model = for_each(lambda target: {"op": "remove", "id": target})
    assert barkup.edit(brochure, "Remove", model, each=["hero", "headline"]).usage.calls == 1


def test_styles_differ_only_between_the_same_two_sentences(brochure):
    issues = brochure.apply(json.loads(BAD)).issues
    middles = {}
    for name, style in STYLES.items():
        first, *middles[name], last = style(issues).split("\n")
        assert (first, last) == (OPENING, CLOSING)
    described = '- invalid-patch at (patch op 0): No node has the id "mapp".'
    assert middles == {
        "bare": [],
        "codes": ["- invalid-patch"],
        "reasons": ["- unknown-id"],
        "structured": [described],
        "hinted": [described, '  Hint: Did you mean "map"?'],
    }


@pytest.mark.parametrize(
    ("text", "cause"), [("$isues", '"issues"'), ("$5", r"\$\$"), (" ", "empty")]
)
def test_a_template_is_checked_when_it_is_made(text, cause):
    with pytest.raises(barkup.BarkupError, match=cause):
        Template(text)
