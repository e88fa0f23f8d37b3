"""Fuzz the reply reader: `pip install atheris`, then `python fuzz/reply.py -max_total_time=120`."""

import json
import sys

import atheris
from tokens import spelled

with atheris.instrument_imports(include=["barkup.editing.reply"]):
    from barkup.editing.reply import candidates, read_reply  # noqa: F401 (or it would load too late)

TOKENS = [
    *('{"op":"remove","id":7}', '{"op":"insert","node":', '{"op":"set-attribute","value":'),
    *('{"operations":', '"attributes":', '"children":', '{"key":"k",', '"valueJson":', '"op"'),
    *("```", "```json\n", "~~~", "<think>", "</think>", "[THINK]", "NEED-INFO:", "patch: "),
    *("null", "True", "NaN", "1e999", "//", "/*", "*/", "...", '"[{\\"', "\\u", "\\U0010", "\\x"),
    *("\ufeff", "\ud800", "\u2028", "\u0130", "\u017f", "\u0663", "“", "$\\to$"),
]


def check(data: bytes) -> None:
    text = spelled(data, TOKENS)
    for strict in (False, True):
        reading = read_reply(text, strict=strict)
        assert (reading.operations is None) == bool(reading.issues)
        for issue in reading.issues:
            issue.message.encode()

    patch = [{"op": "set-attribute", "id": "a", "key": "k", "value": text}]
    source = json.dumps(patch)
    reading = read_reply(f"Here it is:\n```json\n{source}\n```")
    assert reading.operations == patch or reading.issues[0].reason == "suspect-escape"
    assert read_reply(source[: sum(data) % len(source)]).operations is None


if __name__ == "__main__":
    atheris.Setup(sys.argv, check)
    atheris.Fuzz()
