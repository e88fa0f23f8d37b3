"""A small document of each editor, as that editor saves it, and a way to edit one."""

import json

import barkup
from barkup.document.nodes import first_difference, text_of


def lexical(kind, *children, **fields):
    def run(text, bits=0):
        plain = {"detail": 0, "format": bits, "mode": "normal", "style": ""}
        return plain | {"text": text, "type": "text", "version": 1}

    inside = [
        n if isinstance(n, dict) else run(*n) if isinstance(n, tuple) else run(n) for n in children
    ]
    element = {"children": inside, "direction": None, "format": "", "indent": 0}
    text_style = {"textFormat": 0, "textStyle": ""} if kind == "paragraph" else {}
    return element | {"type": kind, "version": 1} | text_style | fields


def styled(text, **styles):
    return {"type": "text", "text": text, "styles": styles}


COLOURS = {"backgroundColor": "default", "textColor": "default", "textAlignment": "left"}


def block(name, kind, content, *children, **props):
    return {
        "id": name,
        "type": kind,
        "props": COLOURS | props,
        "content": content,
        "children": [*children],
    }


def span(key, text, *marks):
    return {"_type": "span", "_key": key, "text": text, "marks": [*marks]}


def portable(key, *children, definitions=()):
    return {
        "_type": "block",
        "_key": key,
        "style": "normal",
        "markDefs": [*definitions],
        "children": [*children],
    }


def component(name, **props):
    return {"type": name.partition("-")[0], "props": {"id": name, **props}}


def atlassian(kind, *content, **attrs):
    inside = [{"type": "text", "text": n} if isinstance(n, str) else n for n in content]
    return {"type": kind, **({"attrs": attrs} if attrs else {}), "content": inside}


_LINK = lexical("link", "the map", rel=None, target=None, title=None, url="/map")
_ITEMS = [
    lexical("listitem", words, value=n) for n, words in enumerate(["Rye loaf", "Soft bun"], 1)
]
_CELL = {
    "type": "tableCell",
    "content": [styled("Rye loaf")],
    "props": COLOURS | {"colspan": 1, "rowspan": 1},
}
_ROWS = {"type": "tableContent", "columnWidths": [None], "rows": [{"cells": [_CELL]}]}
_OUTPUT = {"name": "stdout", "output_type": "stream", "text": ["7\n"]}

SAMPLES = {
    "lexical": {
        "root": lexical(
            "root",
            lexical("heading", "Daily bread", tag="h2"),
            lexical("paragraph", "Open at ", ("seven sharp", 1), ", see ", _LINK),
            lexical("list", *_ITEMS, listType="number", start=1, tag="ol"),
        )
    },
    "slate": [
        {"type": "heading", "children": [{"text": "Daily bread"}]},
        {
            "type": "paragraph",
            "children": [
                *({"text": "Open at "}, {"text": "seven sharp", "bold": True}, {"text": ", see "}),
                *({"type": "link", "url": "/map", "children": [{"text": "the map"}]}, {"text": ""}),
            ],
        },
        {"type": "ul", "children": [{"type": "li", "children": [{"text": "Rye loaf"}]}]},
    ],
    "blocknote": [
        block("h", "heading", [styled("Daily bread")], level=2, isToggleable=False),
        block(
            "p",
            "paragraph",
            [
                *(styled("Open at "), styled("seven sharp", bold=True), styled(", see ")),
                {"type": "link", "href": "/map", "content": [styled("the map")]},
            ],
            block("n", "bulletListItem", [styled("Soft bun")]),
        ),
        block("t", "table", _ROWS) | {"props": {"textColor": "default"}},
    ],
    "portable-text": [
        portable("h", span("a", "Daily bread")),
        portable(
            "p",
            *(span("a", "Open at "), span("b", "seven sharp", "strong"), span("c", ", see ")),
            span("d", "the map", "m"),
            definitions=[{"_key": "m", "_type": "link", "href": "/map"}],
        ),
        {"_type": "image", "_key": "i", "asset": {"_ref": "image-1"}},
    ],
    "adf": {"version": 1}
    | atlassian(
        "doc",
        atlassian("heading", "Daily bread", level=2),
        atlassian("panel", atlassian("paragraph", "Open at seven sharp"), panelType="info"),
        atlassian(
            "taskList", atlassian("taskItem", "Rye loaf", localId="r", state="TODO"), localId="t"
        ),
    ),
    "puck": {
        "content": [
            component("Heading-1", title="Daily bread", links=[{"href": "/map"}]),
            component("Grid-1", items=[component("Card-1", title="Open at seven sharp")]),
            component("Columns-1"),
        ],
        "root": {"props": {"title": "Bakery"}},
        "zones": {"Columns-1:left": [component("Text-1", text="Rye loaf")]},
    },
    "notebook": {
        "cells": [
            {
                "cell_type": "markdown",
                "id": "h",
                "metadata": {},
                "source": ["# Daily bread\n", "Rye loaf"],
            },
            {
                "cell_type": "code",
                "execution_count": 1,
                "id": "p",
                "metadata": {},
                "outputs": [_OUTPUT],
                "source": ["# Open at seven sharp\n", "print(7)"],
            },
        ],
        "metadata": {},
        "nbformat": 4,
        "nbformat_minor": 5,
    },
}
TEXT_BLOCK = dict.fromkeys(SAMPLES, "paragraph") | {
    "portable-text": "block",
    "notebook": "markdown",
}


def opened(name, indent=2):
    return barkup.loads(json.dumps(SAMPLES[name], indent=indent))


def holder(document, words):
    """The id of the innermost node that holds the words."""
    found = (n for n in document if words in text_of(n) or words in n.attributes.values())
    return [*found][-1].id


def checked(before, result):
    """The saved text, which must read back as the same tree and undo to the same bytes."""
    text, inverse = barkup.dumps(result.document), json.loads(json.dumps(result.inverse))
    again = barkup.loads(text, format=None if before.format.name in SAMPLES else before.format)
    assert again.format is before.format
    assert first_difference(result.document.root, again.root) is None
    for document in (result.document, again):
        undone = document.apply(inverse)
        assert undone.ok, undone.issues
        assert barkup.dumps(undone.document) == barkup.dumps(before)
    return text


def named(document, patch):
    """With an id for each `@words`."""
    return [
        {
            k: holder(document, v[1:]) if isinstance(v, str) and v[:1] == "@" else v
            for k, v in each.items()
        }
        for each in patch
    ]


def saved(document, *patch):
    result = document.apply(named(document, patch))
    assert result.ok, result.issues
    return json.loads(checked(document, result))


def reasons(document, *patch):
    return [issue.reason for issue in document.apply(named(document, patch)).issues]
