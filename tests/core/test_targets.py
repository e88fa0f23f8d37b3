"""`text=`, `section=` and `path=` in the place of ids."""

import json

import pytest

import barkup

LOAD = "## Load\n\nStack the shelves.\n\n### Props\n\nUse three.\n"
FIRE = "## Fire\n\nGo *slowly*\nat first.\n\n- Vent\n- Wait\n"
COOL = "## Cool\n\nWait a day.\n"
JOBS = """jobs:
  test:
    runs-on: linux
    steps:
      - uses: acme/fetch@1
      - run: make
  lint:
    runs-on: linux
"""


def kiln(*sections):
    return "\n".join(["# Kiln\n", *sections])


KILN = kiln(LOAD, FIRE, COOL)


def op(name, id, /, **fields):
    return {"op": name, "id": id} | fields


def edited(text, format, *patch, base=None):
    """Apply a patch as a program's and as a model's, check its inverse, and give the new text."""
    document = barkup.loads(text, format=format)
    base = base and barkup.loads(base, format=format)
    result = document.apply(list(patch), base=base)
    assert result.ok, result.issues
    reply = barkup.apply_reply(document, json.dumps(patch), base=base)
    assert reply.ok, reply.issues
    new = barkup.dumps(result.document)
    assert barkup.dumps(reply.document) == new
    assert barkup.dumps(barkup.loads(new, format=format).apply(result.inverse).document) == text
    return new


def issue(text, format, *patch, base=None, **policy):
    base = base and barkup.loads(base, format=format)
    document = barkup.loads(text, format=format)
    return document.apply(list(patch), base=base, policy=barkup.Policy(**policy)).issues[0]


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
@pytest.mark.parametrize(
    ("operation", "right"),
    [
        (op("move", "section=Load", after="section=Cool"), kiln(FIRE, COOL, LOAD)),
        (op("move", "section=Cool", before="section=Load"), kiln(COOL, LOAD, FIRE)),
        (op("move", "section=cool", after="section=## Load"), kiln(LOAD, COOL, FIRE)),
        (op("move", "section=Load", parentId="section=Fire"), kiln(FIRE, LOAD, COOL)),
        (op("move", "section=Props", after="section=Load"), KILN),
        (
            op("move", "section=Fire", through="section=Cool", before="text=Load"),
            kiln(FIRE, COOL, LOAD),
        ),
        (op("copy", "section=Cool", after="section=Cool"), kiln(LOAD, FIRE, COOL, COOL)),
        (op("remove", "section=Cool"), kiln(LOAD, FIRE)),
        (op("remove", "section=Load", through="section=Fire"), kiln(COOL)),
        (op("remove", "section=Load > Props"), KILN.replace("### Props\n\nUse three.\n\n", "")),
        (op("remove", "text=Go slowly at"), KILN.replace("Go *slowly*\nat first.\n\n", "")),
        (op("remove", "text=Go *slowly*"), KILN.replace("Go *slowly*\nat first.\n\n", "")),
        (op("remove", "text=Vent"), KILN.replace("- Vent\n", "")),
        (op("set-type", "section=Props", type="h2"), KILN.replace("### ", "## ")),
        (op("replace", "section=Cool", old="Wait", new="Rest"), KILN.replace("Wait a", "Rest a")),
        (
            op("replace", "section=Fire", old="Go slowly", new="Heat slowly"),
            KILN.replace("Go ", "Heat "),
        ),
        (
            op("replace-text", "section=Fire", find="Wait", **{"with": "Rest"}),
            KILN.replace("- Wait", "- Rest"),
        ),
        (
            {"op": "insert", "content": "<p>Done.</p>", "after": "section=Load"},
            kiln(LOAD, "Done.\n", FIRE, COOL),
        ),
    ],
)
def test_markdown(operation, right, line_end):
    text = KILN.replace("\n", line_end)
    assert edited(text, "markdown", operation) == right.replace("\n", line_end)


def test_a_target_sees_the_operations_before_it():
    patch = [
        op("move", "section=Load", after="section=Cool"),
        op("replace", "section=Load", old="## ", new="### ", all=True),
        {"op": "replace", "old": "Props", "new": "Posts"},
        op("replace", "section=Posts", old="three", new="four"),
    ]
    load = "### Load\n\nStack the shelves.\n\n#### Posts\n\nUse four.\n"
    assert edited(KILN, "markdown", *patch) == kiln(FIRE, COOL, load)


def test_rewordings_in_several_sections_read_the_file_once(monkeypatch):
    from barkup.patch.quoting import stage

    reads, reread = [], stage.reread
    monkeypatch.setattr(stage, "reread", lambda *given: reads.append(1) or reread(*given))
    patch = [op("replace", f"section={n}", old="Wait", new="Rest") for n in ("Fire", "Cool")]
    result = barkup.loads(KILN, format="markdown").apply(patch)
    assert (barkup.dumps(result.document), len(reads)) == (KILN.replace("Wait", "Rest"), 1)


def test_definitions_at_the_end_belong_to_the_file():
    text = "## A\n\nSee [x].\n\n## B\n\nMore.\n\n[x]: /x\n"
    assert edited(text, "markdown", op("remove", "section=B")) == "## A\n\nSee [x].\n\n[x]: /x\n"


@pytest.mark.parametrize(
    ("format", "before", "section", "after"),
    [
        ("html", "<main>", "<h2>A</h2><p>1</p><h3>C</h3>", "<h2>B</h2></main>"),
        ("html", "<main>", "<h2>A</h2><p>1</p>", "<section><h2>B</h2></section></main>"),
        ("html", "<main>", "<section><h2>A</h2><p>1</p></section>", "<p>2</p></main>"),
        ("html", "<main>", "<div><h2>A</h2><p>1</p></div>", "<p>2</p></main>"),
        ("html", "<main>", "<header><h2>A</h2></header><p>1</p>", "<footer>2</footer></main>"),
        ("html", "<p>0</p>", "<section><div><h2>A</h2><p>1</p></div><p>2</p></section>", ""),
        ("html", "<p>0</p>", "<details><summary>A</summary><p>1</p></details>", "<p>2</p>"),
        ("xml", "<doc>", "<section><title>A</title><p>1</p></section>", "<p>2</p></doc>"),
        ("xml", "<doc>", "<sect1><info><title>A</title></info></sect1>", "<p>2</p></doc>"),
    ],
)
def test_where_a_section_ends(format, before, section, after):
    assert edited(before + section + after, format, op("remove", "section=A")) == before + after


def tiptap(*blocks):
    def block(words):
        kind = {"type": "heading", "attrs": {"level": 2}} if words.isupper() else {}
        return {"type": "paragraph"} | kind | {"content": [{"type": "text", "text": words}]}

    return json.dumps({"type": "doc", "content": list(map(block, blocks))})


def test_an_editor():
    text = tiptap("A", "one", "B", "one", "two")
    move = op("move", "section=B", before="section=A")
    assert edited(text, None, move) == tiptap("B", "one", "two", "A", "one")
    replace = op("replace", "section=B", old="one", new="six")
    assert edited(text, None, replace) == tiptap("A", "one", "B", "six", "two")


@pytest.mark.parametrize("old", ["p", "a p"])
def test_a_quote_in_an_editors_section_is_found_nowhere_else(old):
    replace = op("replace", "section=B", old=old, new=old.replace("p", "x"))
    text = tiptap("A", "a p", "B", "a p")
    assert edited(text, None, replace) == tiptap("A", "a p", "B", "a x")
    newer = tiptap("a p too", "A", "a p", "B", "a p")
    assert edited(newer, None, replace, base=text) == tiptap("a p too", "A", "a p", "B", "a x")


def notebook(*sources, outputs=()):
    def cell(source):
        if source.startswith("#"):
            return {"cell_type": "markdown", "metadata": {}, "source": source}
        run = {"execution_count": None, "metadata": {}, "outputs": list(outputs)}
        return {"cell_type": "code"} | run | {"source": source}

    cells = list(map(cell, sources))
    return json.dumps({"cells": cells, "metadata": {}, "nbformat": 4, "nbformat_minor": 4})


def test_a_notebook():
    cells = "# A", "a()", "# B", "b()"
    assert edited(notebook(*cells), None, op("remove", "section=A")) == notebook("# B", "b()")
    run = notebook(*cells, outputs=[{"output_type": "stream", "name": "stdout", "text": "1"}])
    assert edited(run, None, op("remove", "path=/cells/*/outputs")) == notebook(*cells)
    cut = notebook("# A\n\n# B", "b()")
    assert "middle of a cell" in issue(cut, None, op("remove", "section=A")).message


@pytest.mark.parametrize(
    ("operation", "old", "new"),
    [
        (op("remove", "path=/jobs/test/steps/1"), "      - run: make\n", ""),
        (op("remove", "text=acme/fetch"), "      - uses: acme/fetch@1\n", ""),
        (op("remove", "path=/jobs/test/runs-on"), "    runs-on: linux\n    steps", "    steps"),
        (op("set-name", "path=/jobs/lint", name="style"), "lint", "style"),
        (op("set-attribute", "text=run: make", key="run", value="just"), "make", "just"),
        (op("replace", "path=/jobs/*", old="linux", new="mac"), "linux", "mac"),
        (
            op("replace", "path=/jobs/lint", old="linux", new="mac"),
            "t:\n    runs-on: linux\n\0",
            "t:\n    runs-on: mac\n\0",
        ),
    ],
)
def test_yaml(operation, old, new):
    assert edited(JOBS, "yaml", operation) + "\0" == (JOBS + "\0").replace(old, new)


@pytest.mark.parametrize(
    ("operation", "right"),
    [
        (op("remove", "path=/rows/*/b"), '{"rows": [{"a": 1}, {"a": 3}], "*": 4, "x/y": 5}'),
        (
            op("remove-attribute", "path=/rows/*", key="b"),
            '{"rows": [{"a": 1}, {"a": 3}], "*": 4, "x/y": 5}',
        ),
        (op("remove", "path=/*"), '{"rows": [{"a": 1, "b": 2}, {"a": 3}], "x/y": 5}'),
        (op("remove", "path=/x~1y"), '{"rows": [{"a": 1, "b": 2}, {"a": 3}], "*": 4}'),
        (
            op("move", "path=/rows/1", before="path=/rows/0"),
            '{"rows": [{"a": 3}, {"a": 1, "b": 2}], "*": 4, "x/y": 5}',
        ),
    ],
)
def test_json(operation, right):
    text = '{"rows": [{"a": 1, "b": 2}, {"a": 3}], "*": 4, "x/y": 5}'
    assert edited(text, "json-data", operation) == right


@pytest.mark.parametrize(
    ("text", "operation", "reason", "help"),
    [
        (KILN, op("remove", "section=Lod"), "no-match", 'mean "Load"'),
        (KILN, op("remove", "text=Wait"), "several-matches", "line 17 and line 21"),
        (KILN, op("remove", "text=Stack all the shelves"), "no-match", "Stack the shelves."),
        (KILN, op("remove", "text= "), "empty-find", "no words"),
        (KILN, op("remove", "path=/0"), "bad-pointer", "text="),
        (KILN, op("set-text", "section=Cool", text="x"), "bad-range", "text="),
        (KILN, op("replace", "section=Load", old="Wait", new="x"), "no-match", "Wait"),
        (kiln(COOL, COOL), op("remove", "section=Cool"), "several-matches", "Outer > Cool"),
        (JOBS, op("remove", "path=/jobs/tset"), "no-match", 'mean "test"'),
        (JOBS, op("remove", "path=/jobs/test/steps/2"), "no-match", "2 items"),
        (JOBS, op("remove", "path=jobs"), "bad-pointer", "path=/jobs"),
        (JOBS, op("set-name", "path=/jobs/lint/runs-on", name="on"), "bad-pointer", "replace"),
        (JOBS, op("move", "path=/jobs/*", parentId="path=/"), "several-matches", "placement"),
        ("a:\n  b: old\n  c: 1\n", op("remove", "text=b: old"), "several-matches", "path="),
        ("a: &x {b: 1}\nc: *x\n", op("remove", "path=/c/b"), "no-match", "anchor"),
    ],
)
def test_an_issue_says_what_to_do(text, operation, reason, help):
    found = issue(text, "markdown" if text.startswith("#") else "yaml", operation)
    assert found.reason == reason
    assert help in f"{found.message} {found.hint}"


def test_a_stored_id_wins():
    text = '<p id="text=b">a</p><p>b</p>'
    assert edited(text, "html", op("remove", "text=b")) == "<p>b</p>"


def test_a_paragraph_that_is_a_whole_list_item_takes_the_item_along():
    text = "<ul><li><p>a</p></li><li><p>b</p></li></ul>"
    assert edited(text, "html", op("remove", "text=a")) == "<ul><li><p>b</p></li></ul>"


def test_guards_hold():
    text = '<h2>A</h2><p id="legal">1</p><h2>B</h2>'
    assert issue(text, "html", op("remove", "section=A"), locked=["legal"]).reason == "locked-node"


def test_a_target_is_read_in_the_version_that_was_seen():
    base, now = "- a: 1\n- b: 2\n", "- c: 3\n- a: 1\n- b: 2\n"
    assert edited(now, "yaml", op("remove", "path=/0"), base=base) == "- c: 3\n- b: 2\n"


def test_a_section_that_has_grown_is_not_moved_without_its_end():
    move = op("move", "section=Load", after="section=Cool")
    grown = kiln(LOAD, "New.\n", FIRE, COOL)
    assert issue(grown, "markdown", move, base=KILN).code == "stale-patch"
    assert edited(kiln("New.\n", LOAD, FIRE, COOL), "markdown", move, base=KILN) == kiln(
        "New.\n", FIRE, COOL, LOAD
    )


def test_groups():
    patch = [op("remove", "section=Cool"), op("remove", "text=Use three")]
    result = barkup.loads(KILN, format="markdown").apply(patch)
    assert barkup.dumps(result.keep([0]).document) == kiln(LOAD, FIRE)
    assert [each.patch for each in result.groups] == [patch[:1], patch[1:]]
