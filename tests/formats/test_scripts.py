import json

import pytest

import barkup
from barkup.formats import scripts
from tests.formats.tagkit import TRUSTING, addressed, op, patched, refusal

DATA = '<script type="application/ld+json">{"price": "<p>12"}</script>'
FRAME = '<iframe sandbox="allow-forms" srcdoc="x"></iframe>'
TEMPLATE = "<template><script>x</script></template><div></div>"


def attribute(target, key, value):
    return op("set-attribute", target, key=key, value=value)


@pytest.mark.parametrize(
    ("body", "operations"),
    [
        (FRAME, [op("remove-attribute", "<iframe>", key="sandbox")]),
        (FRAME, [attribute("<iframe>", "sandbox", "ALLOW-SCRIPTS")]),
        ("<iframe sandbox src=/a></iframe>", [op("remove-attribute", "<iframe>", key="sandbox")]),
        (
            FRAME,
            [
                op(
                    "insert",
                    after="<iframe>",
                    node={"type": "iframe", "attributes": {"srcdoc": "x"}},
                ),
                op("remove", "<iframe>"),
            ],
        ),
        (DATA, [op("remove-attribute", "<script>", key="type")]),
        (DATA, [attribute("<script>", "type", "importmap")]),
        (DATA, [attribute("<script>", "onload", "x")]),
        (f"<noscript>{DATA}</noscript>", [op("set-text", "<script>", text="</noscript><b>")]),
        (TEMPLATE, [op("move", "<script>", parentId="<div>")]),
        (TEMPLATE, [op("set-type", "<template>", type="div")]),
        ("<p>a</p>", [attribute("<p>", "@click", "x")]),
    ],
)
def test_nothing_that_was_inert_comes_alive(body, operations):
    page = f"<!doctype html><body>{body}"
    assert refusal(page, *operations).reason == "adds-script"
    assert patched(page, *operations, policy=TRUSTING) != page


@pytest.mark.parametrize(
    ("body", "operation"),
    [
        (DATA, op("replace-text", "<script>", find="12", with_="14")),
        (FRAME, attribute("<iframe>", "sandbox", "")),
        ("<iframe srcdoc=x></iframe>", attribute("<iframe>", "sandbox", "")),
        ("<script>x</script><template></template>", op("move", "<script>", parentId="<template>")),
    ],
)
def test_data_may_change_and_restraints_may_be_added(body, operation):
    page = f"<!doctype html><body>{body}"
    assert patched(page, operation) != page


@pytest.mark.parametrize("format", [None, "xml", "html"])
@pytest.mark.parametrize("source", ["<a>x</a>", "<my-card><a>x</a></my-card>", "<p><Foo/><a/></p>"])
def test_a_well_formed_piece_of_a_page_is_guarded(source, format):
    document = barkup.loads(source, format=format)
    result = document.apply(addressed(document, [attribute("<a>", "onclick", "x()")]))
    assert [issue.reason for issue in result.issues] == ["adds-script"]


@pytest.mark.parametrize(
    ("kind", "attributes", "ok"),
    [
        ("iframe", {"src": "data:image/svg+xml,<svg/>"}, False),
        ("image", {"src": "data:image/svg+xml,<svg/>"}, True),
        ("card", {"items": [{"link": {"href": "javascript:x"}}]}, False),
        ("embed", {"html": "<img src=x onerror=y>"}, False),
        ("card", {"onSale": "yes", "title": "JavaScript: a guide"}, True),
    ],
)
def test_an_editors_attributes_are_guarded(kind, attributes, ok):
    text = json.dumps({"type": "doc", "content": [{"type": "paragraph"}]})
    document = barkup.loads(text, barkup.Grammar.from_dict({"extraTypes": [kind]}))
    node = {"type": kind, "attributes": attributes}
    result = document.apply([op("insert", parentId=document.root.id, node=node)])
    assert [issue.reason for issue in result.issues] == ([] if ok else ["unsafe-content"])


@pytest.mark.parametrize(
    ("raw", "hazardous"),
    [
        ('<p align="center"><img src="a.png" alt=\'a > b\'></p>', False),
        ('<script type="application/json">{}</script>', False),
        ("<script>", True),
        ("<a href=&#106;avascript:x>", True),
        ("<img/src=x/ ONERROR = y>", True),
        ('<!-- <a title="--><img onerror=x>">', True),
        ('<div title="', True),
    ],
)
def test_raw_html(raw, hazardous):
    assert any(scripts.in_html(raw)) == hazardous
