"""What XML and HTML have in common: detection, handles, limits, diff and stale patches."""

import os
import subprocess
import sys

import pytest

import barkup
from tests.formats.tagkit import addressed, op

LIST = "<ul>\n  <li>one</li>\n  <li>two</li>\n</ul>\n"
each_format = pytest.mark.parametrize("format", ["xml", "html"])


@pytest.mark.parametrize(
    ("text", "format"),
    [
        ("<!DOCTYPE HTML><title>a</title>", "html"),
        ("\ufeff\r\n<HTML><P>a", "html"),
        ("<p>a</p><p>b</p>", "html"),
        ('<?xml version="1.0"?><html xmlns="http://www.w3.org/1999/xhtml"/>', "xml"),
        ("<svg><title>a</title></svg>", "xml"),
        ("<section><title>a</title><para>b</para></section>", "xml"),
    ],
)
def test_the_content_tells_the_format(text, format):
    assert barkup.loads(text.encode()).format.name == format


@pytest.mark.parametrize(
    ("data", "name"),
    [
        (b"", "an empty file"),
        (b"%PDF-1.7", "PDF"),
        (b"PK\x03\x04....xl/workbook.xml", "Excel"),
        (b"{\\rtf1 a}", "RTF"),
    ],
)
def test_an_unknown_format_is_refused_by_name(data, name):
    with pytest.raises(barkup.DocumentError, match=name) as caught:
        barkup.loads(data)
    assert caught.value.issues[0].reason == "unknown-format"


@each_format
def test_nesting_past_the_limit_is_refused(format):
    with pytest.raises(barkup.DocumentError, match="200 levels"):
        barkup.loads("<div>" * 5000 + "</div>" * 5000, format=format)


@pytest.mark.parametrize(
    "text", ["<p><" + "a" * 200_000, '<r a="1"' + " " * 200_000 + "/>"], ids=len
)
def test_a_very_long_tag_loads(text):
    assert barkup.dumps(barkup.loads(text)) == text


def test_handles_are_the_same_in_every_process(corpus):
    paths = [corpus / "documents" / name for name in ("install-pump.dita", "bakery.html")]
    code = "import barkup, sys; print(*(n.id for p in sys.argv[1:] for n in barkup.load(p)))"
    environment = os.environ | {"PYTHONHASHSEED": "7", "PYTHONPATH": str(corpus.parent)}
    printed = subprocess.check_output([sys.executable, "-c", code, *paths], env=environment)
    assert printed.decode().split() == [node.id for path in paths for node in barkup.load(path)]


@each_format
def test_a_handle_of_another_revision_names_nothing(format):
    old = barkup.loads(LIST, format=format)
    new = barkup.loads(LIST.replace("<ul>", "<ul><li>zero</li>"), format=format)
    assert not {node.id for node in old} & {node.id for node in new}
    assert new.apply(addressed(old, [op("remove", "<li>")])).issues[0].reason == "unknown-id"


@each_format
def test_with_its_base_a_handle_follows_its_node(format):
    base = barkup.loads(LIST, format=format)
    patch = addressed(base, [op("set-text", "<li>", text="1")])
    grown = LIST.replace("<ul>", "<ul><li>zero</li>")
    result = barkup.loads(grown, format=format).apply(patch, base=base)
    assert barkup.dumps(result.document) == grown.replace("one", "1")
    reworded = barkup.loads(LIST.replace("one", "first"), format=format)
    assert reworded.apply(patch, base=base).issues[0].code == "stale-patch"


@each_format
def test_nodes_that_share_an_id_are_told_apart_by_handles(format):
    document = barkup.loads('<div><p id="x">a</p><p id="x">b</p><p>c</p></div>', format=format)
    assert document.apply([op("remove", "x")]).issues[0].reason == "ambiguous-id"
    result = document.apply([op("remove", list(document)[-2].id)])
    assert barkup.dumps(result.document) == '<div><p id="x">a</p><p>c</p></div>'


@each_format
@pytest.mark.parametrize(
    ("new", "operations"),
    [
        ('<div><p>one 2</p><hr class="c"/><p>three</p></div>', ["replace-text"]),
        ('<div><p>three</p><p>one two</p><hr class="c"/></div>', ["move"]),
        ('<div><p>one two</p><br class="c"/><p>three</p></div>', ["set-type"]),
        ('<div><p>one two</p><hr class="d"/><p>three</p></div>', ["set-attribute"]),
        ('<div><p>one two</p><hr class="c"/><p>three</p><ul><li>4</li></ul></div>', ["insert"]),
    ],
)
def test_a_diff_says_what_a_person_would(format, new, operations):
    old = barkup.loads('<div><p>one two</p><hr class="c"/><p>three</p></div>', format=format)
    patch = barkup.diff(old, barkup.loads(new, format=format))
    assert [each["op"] for each in patch] == operations
    assert barkup.dumps(old.apply(patch).document) == new


@each_format
def test_a_policy_may_use_the_handles_of_the_base(format):
    seen = barkup.loads(LIST, format=format)
    now = barkup.loads(LIST.replace("<ul>", "<ul><li>zero</li>"), format=format)
    one, two = (node.id for node in seen if node.type == "li")
    patch = [{"op": "set-text", "id": two, "text": "2"}]

    def reasons(**policy):
        result = now.apply(patch, base=seen, policy=barkup.Policy(**policy))
        return [issue.reason for issue in result.issues]

    assert reasons(within=two, locked=one) == []
    assert reasons(within=one) == ["outside-scope"]
    assert reasons(locked=two) == ["locked-node"]


@each_format
def test_an_id_on_every_row_gets_a_short_hint(format):
    document = barkup.loads("<ul>" + '<li id="row"></li>' * 500 + "</ul>", format=format)
    (issue,) = document.apply([{"op": "remove", "id": "row"}]).issues
    rows = [node.id for node in document if node.type == "li"]
    assert issue.hint.startswith(f'Name the node by its handle, such as "{rows[0]}"')
    assert issue.hint.endswith(f'"{rows[5]}".')
