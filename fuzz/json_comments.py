"""Fuzz JSON with comments, with atheris: `python fuzz/json_comments.py -max_total_time=120`."""

import sys

import atheris
from data import check_data
from tokens import spelled

with atheris.instrument_imports(include=["barkup.formats", "barkup.text"]):
    import barkup.formats.data.json  # noqa: F401 (or it would load too late)

TOKENS = [
    *('"a": 1,', '"b": "//a",', '"c": [1, {"a": 2}],', '"d": {', '"e": [', '"f": {}', "},", "],"),
    *("1,", '"a\\"/*",', "[],", '{"a": 1.10},', "null", '"\\ud83d\\ude00",', '"é",'),
    *("// c, ]\n", "/* c */", "/* c,\n\n */", "\n  // c\n\n", "/*", "\n  ", "\r\n", "\n\n"),
]


def check(data: bytes) -> None:
    body = spelled(data[3:], TOKENS)
    for text in (body, f"{{{body}}}", f"[{body}]"):
        check_data(text.encode(), "json-data", data[:3])


if __name__ == "__main__":
    atheris.Setup(sys.argv, check)
    atheris.Fuzz()
