import json
import os
import re

import pytest

import barkup
from barkup import BarkupError
from barkup.serving.finding import Query
from barkup.serving.folder import Folder
from barkup.serving.paths import Paths

TEXT = """<doc>\r
  <title>Pumps</title>\r
  <p>Close both valves and drain the pipe.</p>\r
  <p id="legal">All rights are reserved by us.</p>\r
  <p>Open the valves and loosen the bleed screw.</p>\r
</doc>\r
"""


class Agent:
    def __init__(self, root, **policy):
        self.path = root / "a.xml"
        self.path.write_bytes(TEXT.encode())
        self.folder = Folder(Paths(root), barkup.Policy(**policy))

    def __call__(self, tool, *arguments, path="a.xml"):
        if tool == "apply":
            arguments = json.dumps(arguments[0]), *arguments[1:]
        if tool == "find":
            arguments = [Query(*arguments)]
        return getattr(self.folder, tool)(path, *arguments)

    def id_of(self, words):
        return re.search(f'id="(\\w+)">{words}', self("view", (), None, True))[1]

    def id_found(self, words):
        self("view", ["text=Pumps"], None, True)
        return re.search(r"id=(\w+)", self("find", words))[1]

    def set(self, id, text, dry_run=False):
        return self("apply", [{"op": "set-text", "id": id, "text": text}], dry_run)

    @property
    def text(self):
        return self.path.read_bytes().decode()

    def someone_replaces(self, old, new):
        self.path.write_bytes(self.text.replace(old, new).encode())


@pytest.fixture
def agent(tmp_path):
    (tmp_path / "served").mkdir()
    return Agent(tmp_path / "served")


def test_ids_last_across_edits_and_undos(agent, monkeypatch):
    title, close = agent.id_of("Pumps"), agent.id_of("Close")
    assert len(title) == 2
    monkeypatch.setattr("barkup.serving.folder.read_to_edit", None)
    agent("apply", [{"op": "remove", "id": title}], False)
    told = agent("apply", [{"op": "insert", "content": "<note>Hot</note>", "before": close}], False)
    note = re.search(r'id "(\w+)"', told)[1]
    agent.set(note, "Cold")
    assert agent.text == TEXT.replace("<title>Pumps</title>", "<note>Cold</note>")
    with pytest.raises(BarkupError, match="no longer"):
        agent.set(title, "Gone")
    monkeypatch.undo()
    for _ in range(3):
        agent("undo")
    assert (agent.text, agent.id_of("Pumps"), agent.id_of("Close")) == (TEXT, title, close)
    with pytest.raises(BarkupError, match="no edit"):
        agent("undo")


def test_find_gives_ids_that_work(agent):
    agent.set(agent.id_found("bleed"), "Done.")
    assert "<p>Done.</p>\r\n</doc>" in agent.text


def test_a_dry_run_saves_nothing(agent):
    assert "+ Taps" in agent.set(agent.id_of("Pumps"), "Taps", dry_run=True)
    assert agent.text == TEXT


def test_someone_elses_change_is_kept_by_an_edit_and_its_undo(agent):
    title = agent.id_of("Pumps")
    agent.someone_replaces("  <p>Close", "  <p>New.</p>\r\n  <p>Close")
    theirs = agent.text
    agent.set(title, "Taps")
    assert agent.text == theirs.replace("Pumps", "Taps")
    agent.someone_replaces("bleed", "air")
    agent("undo")
    assert agent.text == theirs.replace("bleed", "air")


@pytest.mark.parametrize("between", ["nothing", "a search", "another view", "another edit"])
def test_a_change_that_was_never_shown_is_not_overwritten(agent, between):
    title, close = agent.id_of("Pumps"), agent.id_of("Close")
    agent.someone_replaces("the pipe", "the whole pipe")
    {
        "nothing": lambda: None,
        "a search": lambda: agent("find", "rights"),
        "another view": lambda: agent("view", ["legal"]),
        "another edit": lambda: agent.set(title, "Taps"),
    }[between]()
    for patch in ({"op": "set-text", "id": close, "text": "Mine"}, {"op": "remove", "id": close}):
        with pytest.raises(BarkupError, match=f'stale-patch.*"{close}"'):
            agent("apply", [patch], False)
    assert "whole pipe" in agent("view", [close])
    agent.set(close, "Mine")
    assert "<p>Mine</p>" in agent.text


def test_an_undo_keeps_a_paragraph_that_someone_added_beside_the_edit(agent):
    agent.set(agent.id_of("Close"), "Shut them.")
    agent.someone_replaces("  <p>Shut", "  <p>New.</p>\r\n  <p>Shut")
    agent("undo")
    assert agent.text == TEXT.replace("  <p>Close", "  <p>New.</p>\r\n  <p>Close")


@pytest.mark.parametrize("door", ["mcp", "session"])
def test_an_undo_follows_a_paragraph_that_someone_moved(agent, door):
    close, legal = TEXT.splitlines(keepends=True)[2:4]
    patch = [{"op": "replace", "old": "drain", "new": "flush"}]
    moved = TEXT.replace(close + legal, legal + close)
    theirs = moved.replace("drain", "flush")
    if door == "mcp":
        agent("apply", patch)
        agent.path.write_bytes(theirs.encode())
        agent("undo")
        assert agent.text == moved
    else:
        session = barkup.Session(barkup.loads(TEXT), lambda _: json.dumps(patch))
        assert session.edit("Flush it.").ok
        session.update(barkup.loads(theirs))
        assert barkup.dumps(session.undo()) == moved


def test_text_that_was_never_shown_is_not_overwritten_unless_it_is_quoted(agent):
    with pytest.raises(BarkupError, match="unseen-text"):
        agent.set("legal", "Mine.")
    agent("apply", [{"op": "replace-text", "id": "legal", "find": "All", "with": "Some"}], False)
    assert agent.text == TEXT.replace("All", "Some")


def test_a_lock_that_no_file_has_stops_the_start(tmp_path):
    with pytest.raises(BarkupError, match='No file in the folder has the id "lgeal"'):
        Agent(tmp_path, locked=["legal", "lgeal"])


def test_an_undo_does_not_overwrite_a_later_change(agent):
    agent("view", ())
    agent.set("legal", "Some rights.")
    agent.someone_replaces("Some rights.", "No rights.")
    with pytest.raises(BarkupError, match="stale"):
        agent("undo")
    assert "No rights." in agent.text


def test_a_file_that_is_broken_for_a_while(agent):
    title = agent.id_of("Pumps")
    agent.someone_replaces("</doc>", "</do")
    with pytest.raises(BarkupError):
        agent.set(title, "Taps")
    agent.someone_replaces("</do", "</doc>")
    agent.set(title, "Taps")
    assert agent.text == TEXT.replace("Pumps", "Taps")


def test_the_operations_of_inverses_are_refused(agent):
    inverse = barkup.loads(TEXT).apply([{"op": "remove", "id": "legal"}]).inverse
    rewrite = {"op": "rewrite", "id": "legal", "node": {"type": "q", "id": "legal"}}
    restore = {"op": "restore", "after": "legal", "node": {"type": "q", "id": "q"}}
    for operation in (*inverse, rewrite, restore):
        with pytest.raises(BarkupError, match="unknown-op"):
            agent("apply", [operation], False)
    assert agent.text == TEXT


def test_a_policy_holds_in_each_file_that_has_its_ids(tmp_path):
    (tmp_path / "b.xml").write_text('<d id="d">Old</d>')
    edit = [{"op": "set-text", "id": "d", "text": "New"}]
    agent = Agent(tmp_path, locked=["legal"])
    agent.someone_replaces("<title>", '<title id="legal">')
    with pytest.raises(BarkupError, match="locked-node"):
        agent.set(agent.id_found("rights"), "None")
    agent("view", (), path="b.xml")
    assert "saved" in agent("apply", edit, False, path="b.xml")
    with pytest.raises(BarkupError, match="only inside"):
        Agent(tmp_path, within=["legal"])("apply", edit, False, path="b.xml")
    with pytest.raises(BarkupError, match="stored id"):
        Agent(tmp_path, locked=["habcde-1"])


OUTSIDE = [
    "../secret.xml",
    "link.xml",
    "up/secret.xml",
    "../served-too/a.xml",
    "loop/../link.xml",
    "..",
    "up",
]


@pytest.mark.parametrize("path", [*OUTSIDE, "absolute", "../missing.xml"])
def test_nothing_outside_the_folder_is_opened(agent, tmp_path, path):
    served, secret = agent.path.parent, tmp_path / "secret.xml"
    (tmp_path / "served-too").mkdir()
    for file in (secret, tmp_path / "served-too/a.xml"):
        file.write_text("<secret/>")
    for name, target in (("link.xml", secret), ("up", tmp_path), ("loop", "loop")):
        (served / name).symlink_to(target)
    with pytest.raises(BarkupError, match="outside the folder"):
        agent("view", (), path=str(secret) if path == "absolute" else path)


def test_a_file_that_becomes_a_link_is_not_followed(agent, tmp_path):
    agent("view", ())
    agent.path.rename(tmp_path / "secret.xml")
    agent.path.symlink_to(tmp_path / "secret.xml")
    with pytest.raises(BarkupError, match="outside the folder"):
        agent.set("legal", "None")


@pytest.mark.parametrize(
    ("path", "cause"),
    [
        ("b.xml", "no file"),
        ("pipe", "no file"),
        ("a\0", "Cannot open"),
        ("x" * 999, "too long"),
    ],
    ids=lambda each: repr(each[:8]),
)
def test_a_bad_path_names_its_cause(agent, path, cause):
    os.mkfifo(agent.path.with_name("pipe"))
    with pytest.raises(BarkupError, match=cause):
        agent("view", (), path=path)
