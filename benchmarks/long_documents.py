"""Long documents, made from the descriptions in context/.

A language model wrote each one's `text` and `requests`. Between its sections come others of stock
`filler` sentences, and its table gets 60 rows. A request is followed by words that it needs to see.
"""

import json
import random
import tomllib
from collections.abc import Iterator
from html import escape
from itertools import groupby, product
from pathlib import Path

import barkup

FOLDER = Path(__file__).with_name("context")
ROWS, PARAGRAPHS = 60, 4
Block = tuple[str, object]


def blocks_of(source: dict, copies: int) -> Iterator[Block]:
    dice, names = random.Random(1), source["names"].split()
    extra = [
        each.format(name=name) + f"\n{name}"
        for name, each in product(names * copies, source["topics"])
    ]
    share = len(extra) // (source["text"].count("\n## ") - 1)
    lines, headings = source["text"].strip().splitlines(), 0
    for kind, group in groupby(lines, lambda line: line[0] if line[0] in "-|" else line):
        first, *rest = group
        if kind == "-":
            yield "list", [line[2:] for line in (first, *rest)]
        elif kind == "|":
            rows = (
                source["row"].format(
                    name=names[n % len(names)], index=n + 1, number=dice.randrange(900)
                )
                for n in range(ROWS)
            )
            yield "table", [row.split("|") for row in (first[1:], *rows)]
        elif first.startswith("## "):
            for entry in extra[max(0, headings - 1) * share : headings * share]:
                heading, name = entry.split("\n")
                yield "h2", heading
                for _ in range(PARAGRAPHS):
                    yield (
                        "p",
                        " ".join(
                            each.format(name=name, number=dice.randrange(100, 900))
                            for each in dice.sample(source["filler"], 2)
                        ),
                    )
            headings += 1
            yield "h2", first[3:]
        else:
            yield ("h1", first[2:]) if first.startswith("# ") else ("p", first)


def tagged(block: Block, names: dict[str, str]) -> str:
    def tag(name: str, inside: str) -> str:
        return f"<{names.get(name, name)}>{inside}</{names.get(name, name)}>"

    kind, content = block
    if kind == "list":
        return tag("ul", "".join(tag("li", escape(item)) for item in content))
    if kind == "table":
        return tag(
            "table", "".join(tag("tr", "".join(tag("td", cell) for cell in row)) for row in content)
        )
    return tag(kind, escape(content, quote=False))


def html(blocks: list[Block]) -> str:
    body = "\n".join(tagged(each, {}) for each in blocks)
    return (
        f'<!doctype html>\n<html><head><meta charset="utf-8"></head><body>\n{body}\n</body></html>'
    )


def xml(blocks: list[Block]) -> str:
    names = {"h1": "title", "h2": "title", "tr": "row", "td": "entry"}
    parts = ["</section>\n<section>" * (each[0] == "h2") + tagged(each, names) for each in blocks]
    return "<topic>" + "\n".join(parts).replace("</section>", "", 1) + "</section></topic>"


def markdown(blocks: list[Block]) -> str:
    def written(kind: str, content) -> str:
        if kind == "list":
            return "\n".join(f"- {item}" for item in content)
        if kind == "table":
            rows = [content[0], ["---"] * len(content[0]), *content[1:]]
            return "\n".join(f"| {' | '.join(row)} |" for row in rows)
        return {"h1": "# ", "h2": "## ", "p": ""}[kind] + content

    return "\n\n".join(written(*each) for each in blocks) + "\n"


def nested(blocks: list[Block], holder, leaf) -> list[dict]:
    def node(kind: str, content) -> dict:
        if kind == "list":
            return holder("bulletList", [holder("listItem", [leaf("p", item)]) for item in content])
        if kind == "table":
            rows = [[holder("tableCell", [leaf("p", cell)]) for cell in row] for row in content]
            return holder("table", [holder("tableRow", cells) for cells in rows])
        return leaf(kind, content)

    return [node(*each) for each in blocks]


def tiptap(blocks: list[Block]) -> str:
    def leaf(kind: str, text: str) -> dict:
        head = (
            {"type": "paragraph"}
            if kind == "p"
            else {"type": "heading", "attrs": {"level": int(kind[1])}}
        )
        return head | {"content": [{"type": "text", "text": text}]}

    content = nested(blocks, lambda kind, inside: {"type": kind, "content": inside}, leaf)
    return json.dumps({"type": "doc", "content": content}, ensure_ascii=False)


def tree(blocks: list[Block]) -> str:
    def leaf(kind: str, text: str) -> dict:
        return {"type": "text" if kind == "p" else kind, "attributes": {"content": text}}

    children = nested(blocks, lambda kind, inside: {"type": kind, "children": inside}, leaf)
    return json.dumps({"type": "page", "id": "page", "children": children}, ensure_ascii=False)


WRITERS = {"html": html, "xml": xml, "markdown": markdown, "tiptap": tiptap, "tree": tree}
FORMATS = {"tiptap": "prosemirror", "tree": "json"}


def sources() -> dict[str, dict]:
    return {
        path.stem: tomllib.loads(path.read_text("utf-8")) for path in sorted(FOLDER.glob("*.toml"))
    }


def file_of(source: dict, copies: int = 1) -> bytes:
    return WRITERS[source["format"]](list(blocks_of(source, copies))).encode()


def load(source: dict, data: bytes) -> barkup.Document:
    return barkup.loads(data, format=FORMATS.get(source["format"], source["format"]))
