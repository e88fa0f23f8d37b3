import pytest

import barkup

PAGE = barkup.Document.from_dict(
    {"type": "page", "id": "r", "children": [{"type": "map", "id": "a"}, {"type": "p", "id": "b"}]}
)


def no_change(messages):
    return "[]"


def test_found_nodes_serve_wherever_ids_do():
    found = barkup.find(PAGE, "map")
    assert barkup.view(PAGE, found) == barkup.view(PAGE, found[0]) == barkup.view(PAGE, ["a"])
    assert barkup.Policy(locked=found, within=PAGE.root) == barkup.Policy(locked="a", within="r")


@pytest.mark.parametrize("nothing", [None, barkup.Reply(None, "stop")])
def test_a_reply_without_text_is_the_models_outcome(nothing):
    assert barkup.apply_reply(PAGE, nothing).issues[0].reason == "no-patch"
    edit = barkup.edit(PAGE, "Drop the map.", lambda messages: nothing)
    assert (edit.status, edit.transcript[2]["content"]) == ("gave-up", "")


@pytest.mark.parametrize(
    ("slip", "named"),
    [
        (lambda: barkup.apply_reply(PAGE, b"[]"), "text or a Reply"),
        (lambda: barkup.apply_reply(PAGE, [{"op": "remove", "id": "a"}]), "text or a Reply"),
        (lambda: barkup.view(PAGE, 7), "`focus`"),
        (lambda: barkup.find(PAGE, None), "query"),
        (lambda: barkup.find(PAGE, "map", None), "`limit`"),
        (lambda: barkup.find(PAGE.to_dict(), "map"), "A document comes from"),
        (lambda: barkup.select(PAGE.to_dict(), type="p"), "A document comes from"),
        (lambda: barkup.select(PAGE, attributes=["a"]), "`attributes`"),
        (lambda: barkup.edit(PAGE, None, no_change), "request"),
        (lambda: barkup.edit(PAGE, "Go.", "ollama:llama3.2"), "connect"),
        (lambda: barkup.edit(PAGE, "Go.", no_change, each=[7]), "`each`"),
        (lambda: barkup.edit(PAGE, "Go.", no_change, policy={"locked": ["a"]}), "`policy`"),
        (lambda: barkup.edit(PAGE, "Go.", no_change, settings={"rounds": 1}), "`settings`"),
        (lambda: barkup.Settings(rounds="3"), "`rounds`"),
        (lambda: barkup.Settings(feedback=None), "`feedback`"),
    ],
)
def test_a_programmers_slip_is_named(slip, named):
    with pytest.raises(barkup.BarkupError, match=named):
        slip()
