import json

import pytest

import barkup
from barkup.serving.lines import Service
from barkup.serving.recent import Recent
from tests.editing.kit import blocks, tiptap

TEXT = "We 🐕 open at nine.\n\nDogs stay outside.\n"
REPLY = blocks(("nine", "eight"), ("outside", "inside"))
EDITED = TEXT.replace("nine", "eight").replace("outside", "inside")


def ask(**fields):
    """Answer one line, in a process that has seen no other."""
    line = fields if "tree" in fields else {"text": TEXT, "format": "markdown"} | fields
    answer = Service(Recent(), barkup.Policy()).answer(json.loads(json.dumps(line)))
    return json.loads(json.dumps(answer))


def test_a_request_from_its_prompt_to_an_accepted_group():
    line = {"action": "propose", "request": "Update it."}
    assert TEXT in ask(**line)["messages"][1]["content"]
    assert "invalid" in ask(**line, replies=["Hm."])["messages"][-1]["content"]
    assert ask(**line, partial=REPLY[:30])["preview"] is None
    assert ask(**line, partial=REPLY[:-9])["preview"]["text"] == TEXT.replace("nine", "eight")
    cut_off = ask(**line, replies=[{"reply": REPLY, "stopReason": "length"}])
    assert cut_off["status"] == "open"

    done = ask(**line, replies=["Hm.", REPLY], include=["textEdits"])
    assert [group["textEdits"][0]["newText"] for group in done["groups"]] == ["eight", "inside"]
    later = {"text": TEXT.replace("nine", "six"), "proposal": done["proposal"]}
    assert [n["status"] for n in ask(action="review", **later)["groups"]] == ["stale", "pending"]
    accepted = ask(action="accept", groups=[0, 1], **later)
    assert accepted["text"] == later["text"].replace("outside", "inside")
    assert [each["number"] for each in accepted["stale"]] == [0]


def test_a_session_carries_answers_and_undo_between_lines():
    proposal = ask(action="propose", request="Update it.", replies=[REPLY])["proposal"]
    later = {
        "text": EDITED,
        "session": ask(action="accept", proposal=proposal, session=True)["session"],
    }
    answer = ask(action="propose", request="When?", replies=["ANSWER: Eight."], **later)
    assert (answer["status"], answer["message"], answer["groups"]) == ("answered", "Eight.", [])
    undo = ask(action="propose", request="Undo that.", replies=["UNDO"], **later)
    assert ask(action="accept", proposal=undo["proposal"], **later)["text"] == TEXT


def test_a_sweep_asks_for_one_reply_after_another():
    text = "".join(f"Paragraph {n} of many.\n\n" for n in range(30))
    line = {"action": "propose", "text": text, "request": "Fix.", "budget": 400, "sweep": True}
    replies = [blocks(("Paragraph 3 ", "Part 3 ")), blocks(("Paragraph 29", "Part 29"))]
    assert "Paragraph 29" in ask(**line, replies=replies[:1])["messages"][1]["content"]
    done = ask(**line, replies=replies)
    assert (done["coverage"], len(done["groups"])) == (1, 2)


def test_steps_come_for_the_whole_and_for_each_group():
    tree = json.loads(barkup.dumps(tiptap(*TEXT.split("\n\n"))))
    answer = ask(tree=tree, reply=REPLY, include=["steps", "groups"])
    result = barkup.apply_reply(barkup.loads(json.dumps(tree)), REPLY)
    assert answer["steps"] == result.steps() and len(answer["steps"]) == 2
    assert [group["steps"] for group in answer["groups"]] == [n.steps() for n in result.groups]
    assert "steps" not in ask(tree=tree, reply=REPLY)


def test_a_selection_holds_in_prompt_and_apply():
    line = {
        "tree": json.loads(barkup.dumps(tiptap("We 🐕 open at nine."))),
        "selection": {"from": 15, "to": 19},
    }
    assert (
        "at ⟦nine⟧." in ask(action="prompt", request="Earlier.", **line)["messages"][1]["content"]
    )
    assert ask(reply=blocks(("⟦nine⟧", "eight")), **line)["ok"]
    assert ask(reply=blocks(("open", "shut")), **line)["issues"][0]["reason"] == "outside-scope"


@pytest.mark.parametrize(
    "fields",
    [
        {"action": "accept", "proposal": {}},
        {"action": "review"},
        {"action": "propose", "request": "Go.", "replies": [REPLY, REPLY]},
        {"action": "propose", "request": "Go.", "replies": [7]},
        {"action": "propose", "request": "Go.", "replies": [{"reply": REPLY, "cutoff": True}]},
        {"action": "propose", "request": "Go.", "selection": {"from": 1}},
        {"action": "propose", "request": "Go.", "session": "x"},
        {"action": "prompt", "request": "Go.", "sweep": True},
        {"reply": REPLY, "include": ["step"]},
        {"reply": REPLY, "include": ["steps"]},
        {"patch": [], "selection": {"id": "a"}},
    ],
)
def test_a_bad_line_is_the_apps_fault(fields):
    assert [issue["reason"] for issue in ask(**fields)["issues"]] == ["bad-request"]
