"""Fuzz markup: `pip install atheris`, then `python fuzz/markup.py -max_total_time=120`."""

import sys

import atheris
from tokens import spelled

with atheris.instrument_imports(include=["barkup.formats.markup"]):
    from barkup.formats.markup import reader, spelling  # noqa: F401 (or they would load too late)

import barkup
from barkup.document.nodes import same_fields

KINDS = {"s": "string", "n": "number", "b": "boolean", "j": "json"}
BOX = {"children": ["*"], "attributes": {key: {"type": kind} for key, kind in KINDS.items()}}
GRAMMAR = barkup.Grammar.from_dict({"nodes": {"box": BOX}, "unknownAttributes": "string"})

TOKENS = [
    *('<div data-type="box"', "<p data-type=x>", "<p data-type=box/>", "</div>", "</p>", "/>"),
    *(" id=", " data-name=", " data-", *(f" data-{key}=" for key in KINDS), "<!--", "-->", "\r\n"),
    *("&amp;", "&quot;", "&#", "&#x", "&#13;", "&copy", "1e999", "1.10", "-0", "true", "null"),
    *("\\ud800", "\\u0000", "\ufeff", "\ud800", "\u2028", "\u0130", "\u212a", "\xa0", "\x85", "😀"),
]
FRAMES = [
    "{}",
    "<div data-type=box>{}</div>",
    "<div data-type=box><!--{}--></div>",
    "<div data-type=box{}/>",
    "<div data-type=box data-{}/>",
    *(f"<div data-type=box data-{key}='{{}}'/>" for key in KINDS),
]


def check(data: bytes) -> None:
    text = spelled(data, TOKENS)
    for frame in FRAMES:
        try:
            document = barkup.loads(frame.format(text), GRAMMAR, format="markup")
        except barkup.DocumentError as error:
            str(error).encode()
            continue
        document.check()
        saved = barkup.dump_bytes(document)
        again = barkup.loads(saved, GRAMMAR, format="markup")
        for node, twin in zip(document, again, strict=True):
            assert same_fields(node, twin)
            assert (node.saved_id, node.source) == (twin.saved_id, twin.source)
            assert len(node.children) == len(twin.children)
        assert barkup.dump_bytes(again) == saved


if __name__ == "__main__":
    atheris.Setup(sys.argv, check)
    atheris.Fuzz()
