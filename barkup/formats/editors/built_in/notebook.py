"""Jupyter notebooks, in version 4 of their format."""

import html
import re
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from barkup.document.content_model import ExampleWords
from barkup.document.document import Document
from barkup.document.effects import TIDYING, Effect, FieldSet, Outcome, Removed
from barkup.document.html_names import LEFT_OUT
from barkup.document.issues import Violation
from barkup.document.nodes import Node, text_of
from barkup.formats.editors.editor import Editor
from barkup.formats.editors.fields import Fields, Parts, names
from barkup.formats.editors.rules import (
    FLAG,
    OBJECT,
    STRING,
    WORDS,
    Rules,
    Value,
    list_of,
    matching,
    number,
    one_of,
    or_null,
)
from barkup.formats.json.format import arranged, fields_of
from barkup.formats.scripts import Hazard, in_address, in_html
from barkup.text.jsonsource import JsonSource
from barkup.text.jsontext import write_json
from barkup.text.wording import listing, quote

if TYPE_CHECKING:
    from barkup.formats.edits import EditedElement
    from barkup.patch.draft import Draft

_CELL = {"id": str, "metadata": dict}
_KINDS: dict[str, Fields] = {
    "markdown": _CELL | {"attachments": dict},
    "code": _CELL | {"outputs": list, "execution_count": int | None},
    "raw": _CELL | {"attachments": dict},
}
_NOTEBOOK = {"metadata": dict, "nbformat": int, "nbformat_minor": int}
_TAGS = list_of(matching("[^,]+", "a name without commas"))
_CELL_METADATA = {
    "tags": Value(
        lambda tags: isinstance(tags, list) and _TAGS.fits(tags) and len(set(tags)) == len(tags),
        "an array of different names, without commas",
    ),
    "name": WORDS,
    "format": STRING,
    "collapsed": FLAG,
    "scrolled": one_of(True, False, "auto"),
    **dict.fromkeys(("jupyter", "execution"), OBJECT),
}


def _with_strings(*keys: str) -> Value:
    def fits(value: object) -> bool:
        return isinstance(value, dict) and all(isinstance(value.get(key), str) for key in keys)

    return Value(fits, f"an object with {listing(map(quote, keys), 'and')}")


_NOTEBOOK_METADATA = {
    "kernelspec": _with_strings("name", "display_name"),
    "language_info": _with_strings("name"),
    "title": STRING,
    "authors": list_of(OBJECT),
}
_OUTPUT_KEYS = {
    "stream": {"name", "text"},
    "display_data": {"data", "metadata"},
    "execute_result": {"data", "metadata", "execution_count"},
    "error": {"ename", "evalue", "traceback"},
}
_OUTPUTS = list_of(
    Value(
        lambda output: (
            isinstance(output, dict)
            and output.keys() - {"output_type"} == _OUTPUT_KEYS.get(str(output.get("output_type")))
        ),
        'an object with an "output_type" and the fields of that type',
    )
)
_CELL_VALUES = {"outputs": _OUTPUTS, "execution_count": or_null(number(0))}
_ID = re.compile(r"[a-zA-Z0-9_-]{1,64}")
_EXAMPLE_CELL = {"type": "markdown", "text": "New words."}
_LONGEST_SHOWN = 1000
"""The most characters of JSON that a view shows for one attribute."""


class Notebook(Editor):
    """Describes a notebook. A cell's type is its `cell_type`, and its text is its `source`."""

    name = "notebook"
    example_words = ExampleWords("metadata", {"tags": ["a"]}, _EXAMPLE_CELL, "", "code")
    has_marks = False
    marks = inline_types = wrappers = html_names = ()
    text_blocks = raw_types = tuple(_KINDS)
    elided_keys = {"outputs": ("execution_count",)}
    bookkeeping = {"notebook": tuple(_NOTEBOOK), "code": ("execution_count",)}
    guide = 'A cell that has been run has outputs="…". To clear its outputs, delete that attribute.'
    key_order = names("attachments cell_type execution_count id metadata outputs source")
    boilerplate = {"metadata": {}, "outputs": []}
    required = {"notebook": tuple(_NOTEBOOK)}
    defaults = {
        "markdown": {"metadata": {}},
        "raw": {"metadata": {}},
        "code": {"metadata": {}, "execution_count": None, "outputs": []},
    }

    rules = Rules(values={"code": _CELL_VALUES})

    def recognises(self, value: object) -> bool:
        return isinstance(value, dict) and value.get("nbformat") == 4 and "cells" in value

    def read_run(self, fields: object, holder: object) -> Parts | None:
        return None

    def read_element(self, source: JsonSource) -> Parts:
        fields = source.value
        own = ("cell_type", "source") if source.parent else ("cells",)
        attributes = {key: value for key, value in fields.items() if key not in own}
        if source.parent is None and isinstance(fields["cells"], list):
            return "notebook", attributes, (), source.child("cells").items()
        return fields.get("cell_type"), attributes, (), "".join(fields.get("source", ""))

    def stored(self, node: Node) -> object:
        old = fields_of(node)
        if node.text is not None:
            return node.text
        if node.type == "notebook":
            return arranged(node.attributes | {"cells": list(node.children)}, old)
        text, lines = text_of(node), old.get("source", [])
        if "".join(lines) != text:
            lines = text if isinstance(lines, str) else text.splitlines(keepends=True)
        return arranged(node.attributes | {"cell_type": node.type, "source": lines}, old)

    def keeps_space(self, node: Node) -> bool:
        return node.type != "notebook"

    def hides(self, node: Node, key: str) -> bool:
        """Hide long attributes too, since outputs may hold whole pictures."""
        return super().hides(node, key) or len(write_json(node.attributes[key])) > _LONGEST_SHOWN

    def is_noise(self, node: Node, key: str, document: Document) -> bool:
        """Show `outputs` on each cell that has been run, so that one edit can clear them all."""
        if key == "outputs" and node.attribute("execution_count") is not None:
            return False
        return super().is_noise(node, key, document)

    def needs_id(self, node: Node, draft: "Draft") -> bool:
        return node.type in _KINDS and _has_ids(draft.original)

    def shaped(self, node: Node, fields: object, draft: "Draft") -> object:
        return fields

    def warnings(self, outcome: Outcome) -> Iterator[Violation]:
        """Warn of outputs that go, unless their operation only clears outputs or removes cells."""
        effects = [each for each in outcome.effects if each.op_index != TIDYING]
        rewriting = {each.op_index for each in effects if not _only_clears(each)}
        versions = list(outcome.versions())
        kept = [new.attribute("outputs") for _, new in versions if new]
        rewritten = {each.node_id for each in effects if each.op_index in rewriting}
        cleared = {each.node_id for each in effects if each.op_index not in rewriting}
        for old, new in versions:
            outputs = old.attribute("outputs") if old else None
            is_lost = outputs and outputs not in kept and not (new and new.attribute("outputs"))
            if old and is_lost and old.id in rewritten and old.id not in cleared:
                message = f"The outputs of the cell {quote(text_of(old))} are gone."
                hint = f'To keep them, keep the cell as code, with outputs="{LEFT_OUT}".'
                node_id = (new or outcome.after.root).id
                yield Violation("warning", "lost-content", message, node_id, None, hint, old.id)

    def faults(self, node: Node, old: Node | None, document: Document) -> Iterator[Violation]:
        kinds = _NOTEBOOK if node is document.root else _KINDS.get(node.type)
        if kinds is None:
            if old is None or old.type != node.type:
                message = f"A notebook holds only {listing(map(quote, _KINDS), 'and')} cells."
                hint = "A cell's text is plain: write Markdown or code in it."
                yield Violation("unknown-type", "unknown-type", message, node.id, None, hint)
            return
        before = old.attributes if old and old.type == node.type else {}
        yield from _metadata_faults(node, before.get("metadata"))
        for key, value in node.attributes.items():
            if key in before and before[key] == value:
                continue
            fits = key in kinds and isinstance(value, kinds[key]) and not isinstance(value, bool)
            if key == "id":
                fits = fits and _has_ids(document) and bool(_ID.fullmatch(value))
            if not fits or (key == "nbformat" and value != 4):
                message = (
                    f"In a notebook, {quote(node.type)} cannot have {quote(value)} as {quote(key)}."
                )
                hint = 'Settings go inside "metadata", and an id has letters, digits, "-" and "_".'
                yield Violation(
                    "invalid-attribute-value", "wrong-type", message, node.id, key, hint
                )

    def hazards(self, edit: "EditedElement") -> Iterator[Hazard]:
        """List what would run when a cell is shown. A code cell runs only when it is told to."""
        return _hazards_in_cell(edit.node)


NOTEBOOK = Notebook()


def _only_clears(effect: Effect) -> bool:
    return isinstance(effect, Removed) or (
        isinstance(effect, FieldSet) and effect.key in _CELL_VALUES
    )


def _metadata_faults(node: Node, before: object) -> Iterator[Violation]:
    rules = _CELL_METADATA if node.type in _KINDS else _NOTEBOOK_METADATA
    metadata = node.attribute("metadata")
    if not isinstance(metadata, dict):
        return
    for key, value in metadata.items():
        is_old = isinstance(before, dict) and key in before and before[key] == value
        if key in rules and not is_old and not rules[key].fits(value):
            message = f"In metadata, {quote(key)} must be {rules[key].description}."
            yield Violation("invalid-attribute-value", "wrong-type", message, node.id, "metadata")


def _has_ids(document: Document) -> bool:
    """Tell whether the notebook's cells have ids, as they do from version 4.5 on."""
    minor = document.root.attributes.get("nbformat_minor")
    return isinstance(minor, int) and minor >= 5


def _hazards_in_cell(cell: Node) -> Iterator[Hazard]:
    if cell.type == "markdown":
        yield from _in_markdown(text_of(cell))
    elif cell.type == "raw":
        yield from in_html(text_of(cell))
    for key in ("outputs", "attachments"):
        yield from (each._replace(key=key) for each in _in_bundles(cell.attributes.get(key)))


def _in_bundles(value: object) -> Iterator[Hazard]:
    """Search outputs or attachments, whose bundles hold content under each media type."""
    if isinstance(value, list):
        for item in value:
            yield from _in_bundles(item)
    if not isinstance(value, dict):
        return
    for media, item in value.items():
        text = "".join(map(str, item)) if isinstance(item, list) else str(item)
        if re.fullmatch(r"\w+/.*(?:java|ecma)script", media):
            yield Hazard("a script", None, text)
        elif media in ("text/html", "image/svg+xml"):
            yield from in_html(text)
        elif media == "text/markdown":
            yield from _in_markdown(text)
        else:
            yield from _in_bundles(item)


def _in_markdown(text: str) -> Iterator[Hazard]:
    """Search the links of a Markdown text, and the raw HTML that it would put on the page."""
    import pyromark

    page = []
    events: Any = pyromark.events(text)
    for event in events:
        match event:
            case {"Html": raw} | {"InlineHtml": raw}:
                page.append(raw)
            case {"Text": words} | {"Code": words}:
                page.append(html.escape(words))
            case {"Start": {"Link": link}}:
                yield from in_address(link["dest_url"])
            case {"Start": {"Image": link}}:
                yield from in_address(link["dest_url"], picture=True)
    yield from in_html("".join(page))
