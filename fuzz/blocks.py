"""Fuzz the block reader: `pip install atheris`, then `python fuzz/blocks.py`."""

import sys

import atheris
from tokens import spelled

with atheris.instrument_imports(include=["barkup.editing.reply", "barkup.patch.quoting"]):
    import barkup
    from barkup.editing.reply import blocks, candidates, read_reply  # noqa: F401
    from barkup.patch.quoting import stage  # noqa: F401 (or they would load too late)

TEXT = "Tea\n=======\n\n- one [a](/b)\n  - two\n\n```sh\nmake\n```\n"
DOCUMENT = barkup.loads(TEXT, format="markdown")
TOKENS = [
    *(
        "<<<<<<< SEARCH\n",
        "\n=======\n",
        "\n>>>>>>> REPLACE\n",
        ">>>>>>> REPLACE",
        " all",
        " drops",
    ),
    *("\r\n", "\n", "  ", "```", "<think>", "</think>", '[{"op":"remove","id":"text=two"}]'),
    *("Tea", "- one", "two", "make", "[a](/b)", "\ufeff", "\u0301", "\ud800"),
]


def check(data: bytes) -> None:
    text = spelled(data, TOKENS)
    result = barkup.apply_reply(DOCUMENT, text)
    if result.ok:
        saved = barkup.loads(barkup.dump_bytes(result.document), format="markdown")
        undone = saved.apply(result.inverse, policy=barkup.Policy(allow_scripts=True))
        assert barkup.dumps(undone.document) == TEXT
    if not any(sign in text for sign in ("====", "<<<<", ">>>>", "\r")):
        reply = blocks.written_block("old", text)
        assert read_reply(reply).operations[0]["new"] == text
        assert read_reply(reply[: sum(data) % len(reply)]).operations is None


if __name__ == "__main__":
    atheris.Setup(sys.argv, check)
    atheris.Fuzz()
