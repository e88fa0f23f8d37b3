"""What in a notebook's cell would make the page that shows it run code."""

import html
import re
from collections.abc import Iterator
from typing import Any

import pyromark

from barkup.document.nodes import Node, text_of
from barkup.formats.scripts import Hazard, in_address, in_html


def in_cell(cell: Node) -> Iterator[Hazard]:
    if cell.type == "markdown":
        yield from _in_markdown(text_of(cell))
    elif cell.type == "raw":
        yield from in_html(text_of(cell))
    for key in ("outputs", "attachments"):
        yield from (each._replace(key=key) for each in _in_bundles(cell.attributes.get(key)))


def _in_bundles(value: object) -> Iterator[Hazard]:
    """A bundle has one content under each of its media types."""
    if isinstance(value, list):
        for item in value:
            yield from _in_bundles(item)
    for media, item in value.items() if isinstance(value, dict) else ():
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
