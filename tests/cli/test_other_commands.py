import json

import pytest

import barkup
from barkup.cli import COMMANDS


def test_version_and_completion(run, start, monkeypatch):
    assert run("--version").out == f"barkup {barkup.__version__}\n"
    for name, value in [("_BARKUP_COMPLETE", "complete_bash"), ("COMP_WORDS", "barkup ap")]:
        monkeypatch.setenv(name, value)
    monkeypatch.setenv("COMP_CWORD", "1")
    assert start().communicate()[0] == b"apply\n"


@pytest.mark.parametrize("command", COMMANDS)
def test_help_has_an_example(run, command):
    code, out, _ = run(command, "--help")
    assert code == 0
    assert f"barkup {command}" in out.partition("\n")[2]


def test_check(run):
    assert run("check", "course.json", "-g", "course")[:2] == (
        0,
        "course.json: valid; json, 12 nodes\n",
    )
    code, out, _ = run("check", "course.json", "-g", "page", "--json")
    assert (code, json.loads(out)["issues"][0]["code"]) == (1, "unknown-type")
    code, out, _ = run("check", "-", "-g", "page", "--json", stdin='<div data-type="document">')
    assert (code, json.loads(out)["issues"][0]["code"]) == (1, "parse-failed")


def test_format_converts_both_ways(run, folder):
    for source, to, twin in [("json", "markup", "html"), ("html", "JSON", "json")]:
        converted = run("format", f"brochure.{source}", "-g", "page", "--to", to).out
        assert converted == (folder / f"brochure.{twin}").read_text()


def test_format_fills_missing_ids_and_touches_no_other(run):
    tree = {"type": "document", "children": [{"type": "page", "id": "p"}, {"type": "page"}], "x": 1}
    once = run("format", "-", "-g", "page", stdin=json.dumps(tree)).out
    filled = json.loads(once)
    assert len({filled["id"], *(child["id"] for child in filled["children"])}) == 3
    assert (filled["children"][0]["id"], filled["x"]) == ("p", 1)
    assert run("format", "-", "-g", "page", stdin=once).out == once


@pytest.mark.parametrize(
    ("text", "to"),
    [
        ('{"type": "document", "id": "d", "owner": "sales"}', "markup"),
        ('{"type": "document", "id": "d", "name": "\\u0000"}', "markup"),
        ('<!-- Legal text --><div data-type="document" id="d"></div>', "json"),
    ],
)
def test_format_refuses_a_conversion_that_would_lose_something(run, text, to):
    code, out, err = run("format", "-", "-g", "page", "--to", to, stdin=text)
    assert (code, out) == (1, "")
    assert "lossy-conversion" in err


def test_view(run, brochure):
    view = ("view", "brochure.json", "-g", "page", "--focus", "hero", "--focus", "map")
    assert run(*view, "--mode", "focused").out == barkup.view(
        brochure, ["hero", "map"], mode="focused"
    )
    assert run(*view, "--focus", "none").code == 1


def test_find_by_words_and_by_criteria(run):
    assert run("find", "brochure.json", "cliffs swimmers").out.startswith("caves-body\tdocument(")
    criteria = ("--type", "text-atom", "--attribute", "maxLength=40", "--within", "tours", "--json")
    matches = json.loads(run("find", "brochure.json", *criteria).out)["matches"]
    assert [match["id"] for match in matches] == ["sunrise-title", "caves-title"]
    assert run("find", "brochure.json", "zebra") == (0, "", "No node matches.\n")


def test_diff_gives_back_the_patch(run, folder):
    run("apply", "brochure.json", "brochure-reply.txt", "-g", "page", "-o", "new.json")
    patch = run("diff", "brochure.json", "new.json").out
    assert sorted(each["op"] for each in json.loads(patch)) == ["move", "set-attribute"]
    assert run("apply", "brochure.json", "-", stdin=patch).out == (folder / "new.json").read_text()
    assert run("diff", "brochure.json", "brochure.html", "-g", "page").out == "[]\n"


def test_diff_names_what_no_patch_can_change(run, folder):
    for name in ("Acme", "Apex"):
        (folder / name).write_text(f'<!DOCTYPE p [<!ENTITY maker "{name}">]><p>&maker;</p>')
    assert run("diff", "Acme", "Acme") == (0, "[]\n", "")
    code, out, err = run("diff", "Acme", "Apex")
    assert (code, out) == (0, "[]\n")
    assert "differ in what comes before the root element" in err


def test_schema(run, brochure):
    assert json.loads(run("schema", "-g", "page").out) == barkup.patch_schema(brochure)
    tool = json.loads(run("schema", "-g", "page", "--tool", "openai").out)
    assert tool == barkup.tool_definition("openai", brochure)
    assert "replace-text" in run("schema", "install-pump.dita").out
    assert "replace-text" in run("schema", "-g", "tiptap").out
    prompt = run("schema", "brochure.json", "-g", "page", "--prompt").out
    assert prompt == barkup.system_prompt(brochure) + "\n"
