"""Pieces of pages: HTML without its frame, Vue components, and XML as Confluence stores it."""

import pytest

import barkup
from tests.formats.tagkit import addressed, op, patched, refusal

VUE = """\
<template>
  <div>
    <SideBar :myProp="x" />
    <p>Keep</p>
  </div>
</template>
<style></style>
"""
PAGE = (
    '<h2>Caf&eacute;</h2><p>Ask <ac:link><ri:user ri:name="Ren&eacute;" /></ac:link>&nbsp;now.</p>'
)


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("", "\n<!-- b -->\n<p>Two</p>\n"),
        ("<!-- a -->", "<style></style> <p>Two</p>"),
        ("<style></style>\n", "<!-- b --> words"),
        ("<p>One</p>words ", ""),
        ("<!doctype html>\n<title>T</title>\n", "\n"),
    ],
)
def test_a_removal_writes_no_tag_that_was_left_out(before, after):
    saved = patched(f"{before}<hr>{after}", op("remove", "<hr>"), format="html")
    assert saved.split() == f"{before}{after}".split()


def test_an_implied_root_may_still_take_an_attribute():
    saved = patched(
        "<!doctype html>\n<p>a</p>\n", op("set-attribute", "<html>", key="lang", value="en")
    )
    assert saved == '<!doctype html>\n<html lang="en"><p>a</p></html>\n'


def test_a_vue_component_closes_itself_and_keeps_its_case():
    assert "Keep" in patched(VUE, op("remove", "<SideBar>"))
    saved = patched(VUE, op("insert", after="<SideBar>", content='<TopBar myProp="1"/>'))
    assert saved == VUE.replace("<p>", '<TopBar myProp="1"></TopBar>\n    <p>')


@pytest.mark.parametrize(
    "operation", [op("remove", "<app-map>"), op("set-text", "<app-map>", text="x")]
)
def test_elsewhere_what_follows_a_self_closed_component_is_not_lost(operation):
    issue = refusal("<div><app-map /><p>Keep</p></div>", operation, format="html")
    assert 'closed by "/>"' in issue.message


def test_a_confluence_page_is_xml_whose_entities_are_characters():
    document = barkup.loads(PAGE)
    assert document.format.name == "xml"
    assert "Café" in barkup.view(document)
    assert "René" in barkup.view(document)
    edit = op("replace-text", "<p>", find="\xa0now", with_="\xa0first")
    assert patched(PAGE, edit) == PAGE.replace("now", "first")
    macro = '<ac:emoticon ac:name="tick"/>'
    assert patched(PAGE, op("insert", after="<p>", content=macro)) == PAGE + macro
    assert patched(PAGE, op("remove", "<h2>")) == PAGE.partition("</h2>")[2]


@pytest.mark.parametrize(
    "text",
    [
        '<?xml version="1.0"?><r/><r/>',
        "<r/>junk",
        "<r><item/>",
        "<item/><item/></r>",
        PAGE[:-3],
        "<p>&nonsense;</p><p/>",
        "<p/></fragment><fragment><p/>",
    ],
)
def test_a_broken_file_is_no_fragment(text):
    with pytest.raises(barkup.DocumentError, match="not well formed"):
        barkup.loads(text, format="xml")


@pytest.mark.parametrize(
    ("name", "text", "operation", "said"),
    [
        ("a", "<p>x</p>", op("set-type", "<p>", type="b"), "as xml, not html"),
        ("a", "<p>x</p>", op("remove", "<p>"), "could not be opened again"),
        ("a", "<div><r/></div>", op("remove", "<r>"), "as html, not xml"),
        ("a", "<b>x&nbsp;</b>", op("set-text", "<b>", text="x"), "as xml, not html"),
        ("a.xml", "<r></r>", op("set-type", "<r>", type="html"), "as html, not xml"),
        ("a.xml", "<one/><two/>", op("remove", "<one>"), "not as a fragment"),
        ("a.xml", PAGE, op("set-attribute", "<fragment>", key="k", value="v"), "no tag"),
        ("a.html", "<p>x</p>", op("set-type", "<p>", type="b"), None),
        ("a.html", "<p>x</p>", op("remove", "<p>"), "could not be opened again"),
    ],
)
def test_a_patched_file_opens_as_it_did(name, text, operation, said, tmp_path):
    (path := tmp_path / name).write_text(text)
    document = barkup.load(path)
    result = document.apply(addressed(document, [operation]))
    if said:
        assert said in result.issues[0].message
    else:
        path.write_bytes(barkup.dump_bytes(result.document))
        assert barkup.dumps(barkup.load(path).apply(result.inverse).document) == text
