import json
import re

import pytest

import barkup
from barkup.serving import recent
from barkup.serving.lines import Service
from barkup.serving.recent import Recent

TEXT = """<d id="d"><part id="s"><p id="a">Drain the pipe.</p></part>
<p id="b">Open <a href="x">it</a></p><p>End</p></d>"""


def words(id):
    return [{"op": "set-text", "id": id, "text": "New"}]


def ask(flags=None, **fields):
    service = Service(Recent(), barkup.Policy(**flags or {}))
    return service.answer({"text": TEXT} | fields)


def reason(answer):
    return None if answer["ok"] else answer["issues"][0]["reason"]


@pytest.mark.parametrize(
    ("field", "advice"), [("locked", 'inside "policy"'), ("polcy", 'mean "policy"'), ("x", "")]
)
def test_a_line_with_an_unknown_field_is_refused(field, advice):
    line = {"text": "<p id='a'>x</p>", "patch": [{"op": "remove", "id": "a"}], field: ["a"]}
    (issue,) = Service(Recent(), barkup.Policy()).answer(line)["issues"]
    assert issue["reason"] == "bad-request" and advice in issue["message"]


def test_a_lines_format_is_honoured():
    service, line = Service(Recent(), barkup.Policy()), {"action": "check", "text": "<p>x</p>"}
    names = ["markdown", "html", "xml"]
    assert [service.answer(line | {"format": name})["format"] for name in names] == names


def test_the_whole_loop_in_lines():
    system, user = ask(
        action="prompt",
        edits="anchored",
        request="Reword it",
        instructions="Be brief.",
        policy={"locked": ["b"]},
    )["messages"]
    assert "Be brief." in system["content"]
    assert '"b"' in system["content"]
    handle = re.search(r'<p id="(\S+)">End', user["content"])[1]
    wrong = ask(reply=json.dumps(words("zz")))
    assert 'No node has the id "zz"' in wrong["feedback"]
    text = ask(reply=json.dumps(words(handle)))["text"]
    assert text == TEXT.replace("End", "New")
    assert ask(patch=ask(action="diff", base=TEXT, text=text)["operations"])["text"] == text


def test_view_find_and_check():
    assert ask(action="view", edits="anchored") == {
        "ok": True,
        "view": barkup.view(barkup.loads(TEXT)),
        "whole": True,
    }
    assert "Open" not in ask(action="view", edits="anchored", focus=["a"])["view"]
    assert [each["id"] for each in ask(action="find", query="drain", limit=1)["matches"]] == ["a"]
    assert ask(action="check") == {"ok": True, "issues": [], "format": "xml", "nodes": 6}
    service = Service(Recent(barkup.Grammar.load("page")), barkup.Policy())
    assert not service.answer({"action": "check", "tree": {"type": "nothing"}})["ok"]


def test_a_model_may_ask_a_question_or_ask_to_see_more():
    assert ask(reply="NEED-INFO: Which pipe?")["question"] == "Which pipe?"
    assert "Drain the pipe." in ask(reply="SHOW: a")["feedback"]


@pytest.mark.parametrize(
    ("stop", "expected"),
    [("end_turn", None), ("max_tokens", "cut-off"), ("refusal", "interrupted")],
)
@pytest.mark.parametrize("key", ["stopReason", "stop_reason"])
def test_a_reply_that_was_stopped_is_not_applied(key, stop, expected):
    assert reason(ask(reply=json.dumps(words("a")), **{key: stop})) == expected


UNLINK = [{"op": "set-text", "id": "b", "text": "Shut"}]
REMOVE = [{"op": "remove", "id": "b"}]
SCRIPT = [{"op": "set-attribute", "id": "a", "key": "href", "value": "javascript:go()"}]
ELISION = [{"op": "set-text", "id": "a", "text": "Drain ... (rest unchanged)"}]


@pytest.mark.parametrize(
    ("flags", "policy", "patch", "expected"),
    [
        ({}, {"locked": ["s"]}, words("a"), "locked-node"),
        ({}, {"within": ["s"]}, words("b"), "outside-scope"),
        ({}, {"maxRemovals": 1}, REMOVE, "too-many-removals"),
        ({}, {"refuseLosses": True}, UNLINK, "lost-content"),
        ({}, {"refuseElisions": True}, ELISION, "elision"),
        ({"allow_scripts": True}, {"allowScripts": False}, SCRIPT, "adds-script"),
        ({}, {"allowScripts": True}, SCRIPT, None),
        ({"within": ["s"]}, {"within": ["a"]}, words("a"), None),
        ({"within": ["a"]}, {"within": ["s"]}, words("a"), None),
        ({"within": ["d"]}, {"within": ["s"]}, words("b"), "outside-scope"),
        # A line cannot loosen the command's own flags.
        ({"within": ["s"]}, {"within": ["d"]}, words("b"), "outside-scope"),
        ({"within": ["s"]}, {"within": []}, words("b"), "outside-scope"),
        ({"locked": ["s"]}, {"locked": ["b"]}, words("a"), "locked-node"),
        ({"max_removals": 1}, {"maxRemovals": 9}, REMOVE, "too-many-removals"),
        ({"max_removals": 1}, {"maxRemovals": None}, REMOVE, "too-many-removals"),
        ({"refuse_losses": True}, {"refuseLosses": False}, UNLINK, "lost-content"),
        ({"validators": [lambda *_: "No."]}, {"validators": []}, REMOVE, "validator"),
    ],
)
def test_a_lines_policy(flags, policy, patch, expected):
    text = TEXT.replace('<d id="d">', '<d id="d" xmlns="http://www.w3.org/1999/xhtml">')
    assert reason(ask(flags, text=text, policy=policy, patch=patch)) == expected


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"policy": {"validators": ["os:getcwd"]}}, "--validator"),
        ({"policy": {"max_removals": 0}}, '"maxRemovals"'),
        ({"policy": {"maxRemovals": True}}, "whole number"),
        ({"policy": {"refuseLosses": "yes"}}, "true or false"),
        ({"policy": {"locked": "a"}}, "array of ids"),
        ({"policy": {"locked": ["nothing"]}}, '"nothing"'),
        ({"policy": []}, "object"),
        ({"Policy": {"locked": ["a"]}}, '"policy"'),
        ({"action": "veiw"}, '"view"'),
        ({"action": []}, "a string"),
        ({"action": "find"}, '"query"'),
        ({"action": "find", "query": "a", "limit": 0}, "limit"),
        ({"action": "diff"}, '"base"'),
        ({"action": "prompt", "request": " "}, "empty"),
        ({"action": "view", "focus": [1]}, '"focus"'),
        ({"action": "view", "budget": 1.5}, "whole number"),
    ],
)
def test_a_bad_line_names_its_cause(fields, cause):
    answer = ask(id=7, patch=words("a"), **fields)
    assert (answer["id"], reason(answer), "feedback" in answer) == (7, "bad-request", False)
    assert cause in answer["issues"][0]["message"]


def test_a_tree_too_deep_to_write_is_refused():
    tree = {"type": "d"}
    for _ in range(2000):
        tree = {"type": "d", "children": [tree]}
    assert reason(ask(text=None, tree=tree, patch=[])) == "too-deep"


@pytest.fixture
def parses(monkeypatch):
    """Counts each time that a document is read."""
    calls = []

    def counted(read):
        return lambda *arguments, **options: calls.append(1) or read(*arguments, **options)

    for name in ("recent.read_named", "recent.from_dict"):
        monkeypatch.setattr(f"barkup.serving.{name}", counted(getattr(recent, name[7:])))
    monkeypatch.setattr("barkup.formats.saved.loads", counted(barkup.loads))
    return calls


@pytest.mark.parametrize(
    ("name", "form"),
    [
        ("bakery.html", "text"),
        ("install-pump.dita", "text"),
        ("meeting-notes.tiptap.json", "text"),
        ("brochure.json", "tree"),
    ],
)
def test_what_was_just_seen_or_written_is_not_parsed_again(corpus, parses, name, form):
    service, text = Service(Recent(), barkup.Policy()), (corpus / "documents" / name).read_text()
    line, tree = {form: text if form == "text" else json.loads(text)}, barkup.loads(text).to_tree()
    for turn in range(3):
        assert service.answer(line | {"action": "view"})["ok"]
        line["patch"] = [
            {"op": "set-attribute", "id": tree["id"], "key": "lang", "value": "x" * turn}
        ]
        answer, count = service.answer(line), len(parses)
        assert answer == Service(Recent(), barkup.Policy()).answer(line)
        del parses[count:]
        line, tree = {form: answer.get("text", answer["node"])}, answer["node"]
    assert len(parses) == 1


def test_old_documents_are_let_go(parses):
    cache = Recent()
    for number in (*range(recent.MOST_DOCUMENTS + 1), 1, 0):
        cache.read(f"<d>{number}</d>")
    assert len(parses) == recent.MOST_DOCUMENTS + 2
