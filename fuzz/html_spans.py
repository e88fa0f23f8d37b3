"""Fuzz HTML: `pip install atheris`, then `python fuzz/html_spans.py -max_total_time=120`."""

import sys

import atheris
from spans import check_spans
from tokens import spelled

with atheris.instrument_imports(include=["barkup.formats"]):
    import barkup.formats.html  # noqa: F401 (or it would load too late)

NAMES = "html head body p div b a ul li table tr td colgroup select option form pre textarea "
NAMES += "script title template svg math foreignObject h1 frameset"
TOKENS = [
    *(f"<{slash}{name}>" for name in NAMES.split() for slash in ("", "/")),
    *("<!doctype html>", "<br>", "<col>", "<g/>", "<p k=v/>", "<P K='1' k=2 id=i>", "<plaintext>"),
    *("<!--", "-->", "<![CDATA[", "]]>", "&amp", "&#10;", "&not", "\r\n", "\n  ", "é", "<meta>"),
]


def check(data: bytes) -> None:
    check_spans(spelled(data[3:], TOKENS).encode(), "html", data[:3])


if __name__ == "__main__":
    atheris.Setup(sys.argv, check)
    atheris.Fuzz()
