import json

import pytest

import barkup
from barkup import limits

AWKWARD = {"tab": "2\times", "feed": "\f", "none": None, "pairs": [{"key": "k", "value": None}]}
DOCUMENTS = {
    "a.json": json.dumps(
        {"type": "d", "id": "d", "children": [{"type": "p", "id": "p", "attributes": AWKWARD}]}
    ),
    "a.html": '<div><p id="p" title="\f">2\times $\nu$</p></div>',
    "a.xml": '<d><p id="p">2\times</p></d>',
}


def undone(run, folder, name, text, flags):
    (folder / name).write_text(text)
    command = ("apply", name, "-", "--in-place", *flags)
    done = run(*command, "--json", stdin='[{"op": "remove", "id": "p"}]')
    inverse = json.dumps(json.loads(done.out)["inverse"])
    assert (folder / name).read_text() != text
    assert run(*command, stdin=inverse).code == 0
    assert (folder / name).read_text() == text
    return inverse


@pytest.mark.parametrize("flags", [(), ("--strict",)])
@pytest.mark.parametrize("name", DOCUMENTS)
def test_an_inverse_is_not_read_as_a_models_slip(run, folder, name, flags):
    undone(run, folder, name, DOCUMENTS[name], flags)


@pytest.mark.parametrize("flags", [(), ("--strict",)])
@pytest.mark.parametrize("name", ["a.json", "a.xml"])
def test_an_inverse_may_be_larger_than_a_reply(run, folder, name, flags):
    text = (
        DOCUMENTS[name].replace("imes", "é" * 1_500_000)
        if name == "a.xml"
        else json.dumps(
            {
                "type": "d",
                "id": "d",
                "children": [{"type": "p", "id": "p", "name": "é" * 1_500_000}],
            }
        )
    )
    assert len(undone(run, folder, name, text, flags)) > limits.REPLY_BYTES


def test_a_null_that_the_grammar_forbids_is_reported_and_not_dropped(run, folder):
    page = {"type": "page", "id": "p", "attributes": {"layoutSize": None}}
    text = json.dumps({"type": "document", "id": "d", "children": [page]})
    (folder / "a.json").write_text(text)
    result = barkup.load("a.json", barkup.Grammar.load("page")).apply([{"op": "remove", "id": "p"}])
    (folder / "a.json").write_bytes(barkup.dump_bytes(result.document))
    done = run("apply", "a.json", "-", "-g", "page", "--json", stdin=json.dumps(result.inverse))
    assert (done.code, json.loads(done.out)["issues"][0]["attribute"]) == (1, "layoutSize")


def test_a_patch_past_the_limit_is_refused(run, monkeypatch):
    monkeypatch.setattr(limits, "PATCH_BYTES", 10)
    done = run("apply", "brochure.json", "brochure-reply.txt")
    assert (done.code, "over the limit" in done.err) == (2, True)
