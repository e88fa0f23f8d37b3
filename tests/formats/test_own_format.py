"""A format that a user adds, passed in or installed."""

import gzip
import json
import sys

import pytest

import barkup
from barkup.cli import main
from barkup.document.nodes import text_of
from barkup.formats.table import format_named

SOURCE = "TODO\nbuy flour\nfeed the starter\n"


class Todo(barkup.Format):
    name = "todo"

    def sniff(self, data, grammar):
        return data.startswith(b"TODO\n")

    def read(self, data, grammar):
        lines = data.decode().splitlines()[1:]
        items = tuple(barkup.Node("", "item", children=(self.new_run(each),)) for each in lines)
        root = barkup.Node("", "list", children=items)
        return barkup.Document.from_root(root, data, grammar, self)

    def write(self, document):
        return "TODO\n" + "".join(f"{text_of(item)}\n" for item in document.root.children)


class ZippedTodo(Todo):
    name = "zipped-todo"
    is_binary = True

    def sniff(self, data, grammar):
        return data.startswith(b"\x1f\x8b")

    def read(self, data, grammar):
        return super().read(gzip.decompress(data), grammar)

    def write(self, document):
        return gzip.compress(super().write(document).encode(), mtime=0)


class Greedy(Todo):
    def sniff(self, data, grammar):
        return True


TODO, ZIPPED, GREEDY = Todo(), ZippedTodo(), Greedy()


@pytest.fixture
def install(tmp_path, monkeypatch):
    def install(target, name="todo"):
        record = tmp_path / "todo_format-1.0.dist-info"
        record.mkdir()
        (record / "METADATA").write_text("Name: todo-format\nVersion: 1.0\n")
        (record / "entry_points.txt").write_text(f"[barkup.formats]\n{name} = {target}\n")
        monkeypatch.syspath_prepend(tmp_path)
        monkeypatch.setitem(sys.modules, "todo_format", sys.modules[__name__])

    return install


def test_three_methods_give_editing_undoing_and_diff():
    document = barkup.loads(SOURCE, format=TODO)
    first, second = (item.id for item in document.root.children)
    result = document.apply(
        [
            {"op": "replace-text", "id": first, "find": "flour", "with": "rye"},
            {"op": "insert", "node": {"type": "item", "text": "bake"}, "after": second},
        ]
    )
    saved = "TODO\nbuy rye\nfeed the starter\nbake\n"
    assert barkup.dumps(result.document) == saved
    assert barkup.dumps(result.document.apply(result.inverse).document) == SOURCE
    patch = barkup.diff(document, barkup.loads(saved, format=TODO))
    assert barkup.dumps(document.apply(patch).document) == saved


def test_an_installed_format_is_found_by_content_and_by_name(install):
    assert barkup.loads(SOURCE).format.name == "text"
    install("todo_format:TODO")
    assert barkup.loads(SOURCE).format is TODO
    assert barkup.loads(SOURCE, format="todo").format is TODO


@pytest.mark.parametrize(
    ("target", "said"), [("todo_format:Todo", "not an instance"), ("todo_format:X", "cannot be")]
)
def test_a_broken_entry_point_is_named(install, target, said):
    install(target)
    with pytest.raises(barkup.BarkupError, match=f'"todo".*{said}'):
        barkup.loads(SOURCE)


@pytest.mark.parametrize("name", ["list.md", "list.yaml", "list.json"])
def test_an_installed_format_keeps_its_files_from_those_that_take_any(install, tmp_path, name):
    install("todo_format:TODO")
    (tmp_path / name).write_text(SOURCE)
    assert barkup.load(tmp_path / name).format is TODO


@pytest.mark.parametrize("name", ["html", "markdown", "yaml", "slate"])
def test_an_installed_format_cannot_take_the_name_of_a_built_in(install, name):
    install("todo_format:TODO", name)
    assert format_named(name).name == name


@pytest.mark.parametrize(
    ("text", "alone", "with_installed"),
    [
        ("<!DOCTYPE html><p>Hello</p>", "html", "html"),
        ('<?xml version="1.0"?><note/>', "xml", "xml"),
        ('{"type": "doc", "content": [{"type": "paragraph"}]}', "prosemirror", "prosemirror"),
        ('{"type": "page", "id": "a", "attributes": {"title": "A"}}', "json", "json"),
        ('[{"type": "paragraph", "children": [{"text": "Hello"}]}]', "slate", "todo"),
        ('{"port": 80}', "json-data", "todo"),
    ],
)
def test_an_installed_format_is_asked_about_files_that_are_not_surely_a_built_ins(
    install, text, alone, with_installed
):
    assert barkup.loads(text).format.name == alone
    install("todo_format:GREEDY")
    assert barkup.loads(text).format.name == with_installed


def test_a_binary_format_writes_bytes():
    data = gzip.compress(SOURCE.encode(), mtime=0)
    document = barkup.loads(data, format=ZIPPED)
    result = document.apply(
        [{"op": "replace-text", "id": document.root.id, "find": "flour", "with": "rye"}]
    )
    saved = barkup.dump_bytes(result.document)
    assert gzip.decompress(saved) == b"TODO\nbuy rye\nfeed the starter\n"
    assert barkup.dump_bytes(result.document.apply(result.inverse).document) == data
    with pytest.raises(barkup.BarkupError, match=r"not text\. Use dump_bytes"):
        barkup.dumps(result.document)


def test_the_apply_command_saves_a_binary_format(install, tmp_path, monkeypatch, capsys):
    install("todo_format:ZIPPED", "zipped-todo")
    file, patch = tmp_path / "list.gz", tmp_path / "patch.json"
    file.write_bytes(gzip.compress(SOURCE.encode(), mtime=0))
    root = barkup.load(file).root
    patch.write_text(json.dumps([{"op": "remove", "id": root.children[0].id}]))
    arguments = ["apply", str(file), str(patch), "--in-place", "--json"]
    monkeypatch.setattr(sys, "argv", ["barkup", *arguments])
    with pytest.raises(SystemExit) as ended:
        main()
    assert ended.value.code == 0
    assert gzip.decompress(file.read_bytes()) == b"TODO\nfeed the starter\n"
    assert "text" not in json.loads(capsys.readouterr().out)
