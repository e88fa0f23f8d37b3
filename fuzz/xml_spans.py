"""Fuzz XML: `pip install atheris`, then `python fuzz/xml_spans.py -max_total_time=120`."""

import sys

import atheris
from spans import check_spans
from tokens import spelled

with atheris.instrument_imports(include=["barkup.formats"]):
    import barkup.formats.xml  # noqa: F401 (or it would load too late)

PROLOG = '<!DOCTYPE r SYSTEM "r.dtd" [<!ENTITY e "<b>]></b>"><!-- \' -->]>'
TOKENS = [
    *("<a>", "</a>", "<a/>", "<a>x</a>", "<n:b n:k='&#10;' ></n:b >", "<c xmlns='urn:c'><a/></c>"),
    *(
        "<a k=",
        '"',
        "/>",
        " id='i'",
        "<a id='i'/>",
        "<a k='&u;>'>\n <a/>\n</a>",
        "<pre> <a/></pre>",
    ),
    *("<![CDATA[", "]]>", "]]", "<![CDATA[]]>", "<![CDATA[<\r]]>", "<!--c-->", "<?p ?>", "<!--"),
    *("&e;", "&u;", "&amp;", "&#13;", "&#x20;", "&#x1F600;", "\r\n", "\n  ", "é", "\x85", "\xa0"),
]


def check(data: bytes) -> None:
    body = spelled(data[3:], TOKENS)
    for text in (body, f"{PROLOG}<r xmlns:n='urn:n'>{body}</r>"):
        check_spans(text.encode(), "xml", data[:3])


if __name__ == "__main__":
    atheris.Setup(sys.argv, check)
    atheris.Fuzz()
