"""The official client, talking to `barkup mcp` over standard input and output."""

import asyncio
import json
import re
import shutil
import sys
from pathlib import Path

import pytest

import barkup

mcp = pytest.importorskip("mcp")


def talk(folder, flags, conversation):
    server = mcp.StdioServerParameters(
        command=sys.executable,
        args=["-m", "barkup", "mcp", str(folder), *flags],
        env={"PYTHONPATH": str(Path(__file__).parents[2])},
    )

    async def connected():
        async with mcp.Client(server) as client:

            async def call(tool, fails=False, **arguments):
                answer = await client.call_tool(tool, {"path": "bakery.html"} | arguments)
                assert answer.is_error == fails, answer.content
                return answer.content[0].text

            await conversation(client, call)

    asyncio.run(connected())


@pytest.fixture
def page(corpus, tmp_path):
    return Path(shutil.copy(corpus / "documents/bakery.html", tmp_path))


def test_view_edit_and_undo(page):
    original = page.read_bytes()
    page.with_name("half.json").write_text('{"type": "d", "name": "\\ud800"}')

    async def conversation(client, call):
        tools = {tool.name: tool for tool in (await client.list_tools()).tools}
        assert {name: list(tool.input_schema["properties"]) for name, tool in tools.items()} == {
            "view": ["path", "focus", "lines", "ids"],
            "find": ["path", "query", "regex", "context", "skip"],
            "apply": ["path", "operations", "dry_run"],
            "undo": ["path"],
        }
        assert '"op":"replace"' in tools["apply"].description
        tagline = re.search(r'<p id="(\w+)"[^>]*>Baked', await call("view", ids=True))[1]
        assert f"id={tagline} " in await call("find", query="dawn", wait_for_previous=True)
        assert "Seeded rye" not in await call("view", focus=[tagline])
        patch = [{"op": "replace-text", "id": tagline, "find": "noon", "with": "ten"}]

        await call("apply", operations=patch, dry_run=True)
        assert '"dry_run"' in await call("apply", fails=True, operations=patch, dryRun=True)
        locked = [*patch, {"op": "remove", "id": "hours"}]
        assert "locked" in await call("apply", fails=True, operations=locked)
        assert "operations" in await call("apply", fails=True, operations=5)
        assert "outside" in await call("view", fails=True, path="../other.html")
        assert "Operations for this file" in await call("view", path="half.json")
        assert page.read_bytes() == original

        blocks = "<<<<<<< SEARCH\nnoon\n=======\nten\n>>>>>>> REPLACE"
        assert "ten" in await call("apply", operations=blocks, dry_run=True)
        await call("apply", operations=patch)
        assert page.read_bytes() == original.replace(b"noon", b"ten")
        marks = [
            [{"op": "set-attribute", "id": tagline, "key": f"data-{n}", "value": ""}]
            for n in "abcd"
        ]
        await asyncio.gather(*(call("apply", operations=each) for each in marks))
        assert page.read_bytes().count(b"data-") == 4
        for _ in range(5):
            await call("undo")
        assert page.read_bytes() == original

    talk(page.parent, ["--lock", "hours"], conversation)


def test_read_only(page):
    original = page.read_bytes()

    async def conversation(client, call):
        assert [tool.name for tool in (await client.list_tools()).tools] == ["view", "find"]
        await call("apply", fails=True, operations=[{"op": "remove", "id": "hours"}])

    talk(page.parent, ["--read-only"], conversation)
    assert page.read_bytes() == original


def test_the_examples_in_the_description_work(tmp_path):
    from barkup.serving.folder import Folder
    from barkup.serving.mcp import server_for
    from barkup.serving.paths import Paths

    cell = {"cell_type": "code", "execution_count": 1, "metadata": {}, "source": ""}
    output = {"output_type": "stream", "name": "stdout", "text": "1"}
    notebook = {"cells": [cell | {"outputs": [output]}], "metadata": {}, "nbformat": 4}
    files = [
        ("a.txt", "text as view shows it", "new text"),
        ("a.md", "# Usage\n\n# Install\n", "# Install\n\n# Usage\n"),
        ("a.json", '{"rows": [{"a": 1, "note": 2}]}', '{"rows": [{"a": 1}]}'),
        ("a.yml", "jobs:\n  a:\n    b: 1\n", "jobs:\n  a:\n    b: 1\n    timeout: 10\n"),
        (
            "a.ipynb",
            json.dumps(notebook),
            json.dumps(notebook | {"cells": [cell | {"execution_count": None, "outputs": []}]}),
        ),
    ]
    folder = Folder(Paths(tmp_path), barkup.Policy())
    tools = asyncio.run(server_for(folder, read_only=False).list_tools())
    examples = re.findall(r'\{"op".*?\}', "".join(tool.description for tool in tools))
    for example, (name, text, right) in zip(examples, files, strict=True):
        (tmp_path / name).write_text(text)
        folder.apply(name, f"[{example}]")
        assert (tmp_path / name).read_text() == right
