"""Every door gives a model's reply the same verdict."""

import json
import re
import sys

import pytest

import barkup
from barkup.cli import main
from barkup.serving.folder import Folder
from barkup.serving.lines import Service
from barkup.serving.paths import Paths
from barkup.serving.recent import Recent

PAGE = '<p id="a">It’s <b>open</b> at nine.</p>\n<p id="b">No dogs.</p>\n'  # noqa: RUF001
NEW = {"type": "p", "id": "c"}


def by_apply_reply(reply, path):
    result = barkup.apply_reply(barkup.load(path), reply)
    return barkup.dumps(result.document) if result.ok else result.issues[0].reason


def by_edit(reply, path):
    settings = barkup.Settings(rounds=1)
    edit = barkup.edit(barkup.load(path), "Edit it.", lambda _: reply, settings=settings)
    return barkup.dumps(edit.document) if edit.ok else edit.result.issues[0].reason


def by_batch(reply, path):
    answer = Service(Recent(), barkup.Policy()).answer({"text": PAGE, "reply": reply})
    return answer["text"] if answer["ok"] else answer["issues"][0]["reason"]


def by_mcp(reply, path):
    folder = Folder(Paths(path.parent), barkup.Policy())
    try:
        folder.view(path.name, (), None, None)
        folder.apply(path.name, reply, False)
    except barkup.BarkupError as error:
        said = str(error).splitlines()[1]
        # A guard's refusal is told by its code and message, without its reason.
        return (
            "adds-script"
            if re.match("policy-violation.*script", said)
            else said.split()[0].rstrip(":")
        )
    return path.read_text()


@pytest.fixture
def by_command(monkeypatch, capfd):
    def run(reply, path, *options):
        (patch := path.with_name("reply.txt")).write_text(reply)
        monkeypatch.setattr(
            sys, "argv", ["barkup", "apply", str(path), str(patch), "--json", *options]
        )
        with pytest.raises(SystemExit):
            main()
        answer = json.loads(capfd.readouterr().out)
        return answer["text"] if answer["ok"] else answer["issues"][0]["reason"]

    return run


@pytest.fixture
def path(tmp_path):
    (page := tmp_path / "page.html").write_text(PAGE)
    return page


@pytest.mark.parametrize(
    ("patch", "verdict"),
    [
        ([{"op": "set-text", "id": "b", "text": "No cats."}], PAGE.replace("dogs", "cats")),
        (
            [
                {
                    "op": "replace-text",
                    "id": "a",
                    "find": "It's open at nine",
                    "with": "It's open at ten",
                }
            ],
            PAGE.replace("nine", "ten"),
        ),
        ([{"op": "set-text", "id": "b", "text": "No <b>dogs</b>."}], "tags-in-text"),
        ([{"op": "replace-text", "id": "a", "find": "open", "with": "open"}], "no-change"),
        ([{"op": "restore", "after": "a", "node": NEW}], "unknown-op"),
        ([{"op": "rewrite", "id": "b", "node": NEW | {"id": "b"}}], "unknown-op"),
        ([{"op": "remove-name", "id": "b"}], "unknown-op"),
        ([{"op": "remove", "id": "b", "through": None}], PAGE.partition('<p id="b"')[0]),
        ([{"op": "remove", "id": "x"}], "unknown-id"),
        ([{"op": "insert", "after": "a", "content": "<script>go()</script>"}], "adds-script"),
        ([{"op": "set-text", "id": "b", "text": "$\frac{1}{2}$"}], "suspect-escape"),
        ('[{"op": "remove", "id": "b"', "cut-off"),
        ("SHOW: b", "need-info"),
    ],
)
def test_five_doors_give_one_verdict(patch, verdict, path, by_command):
    reply = patch if isinstance(patch, str) else json.dumps(patch)
    doors = [by_apply_reply, by_command, by_batch, by_mcp]
    if reply != "SHOW: b":  # which the loop answers
        doors.insert(0, by_edit)
    assert [door(reply, path) for door in doors] == [verdict] * len(doors)


def test_only_the_command_takes_an_inverse_and_only_alone(path, by_command):
    result = barkup.load(path).apply([{"op": "remove", "id": "b"}])
    path.write_bytes(barkup.dump_bytes(result.document))
    inverse = json.dumps(result.inverse)
    assert by_command(inverse, path) == PAGE
    assert (
        by_command(json.dumps([*result.inverse, {"op": "remove", "id": "a"}]), path) == "unknown-op"
    )
    assert by_command(f"Here: {inverse}", path) == "unknown-op"
    for door in by_apply_reply, by_edit, by_batch, by_mcp:
        assert door(inverse, path) == "unknown-op"


def test_a_programs_patch_is_taken_literally(path, by_command):
    patch = json.dumps([{"op": "set-text", "id": "b", "text": "<b>"}])
    literal = PAGE.replace("No dogs.", "&lt;b&gt;")
    assert by_command(patch, path, "--strict") == literal
    assert (
        barkup.dumps(barkup.apply_reply(barkup.load(path), patch, strict=True).document) == literal
    )
