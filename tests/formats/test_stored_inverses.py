"""An inverse that was stored once must undo its edit for ever, in each format's own spelling."""

import json
from pathlib import Path

import pytest

import barkup

SAMPLES = Path(__file__).parents[1] / "samples"


@pytest.mark.parametrize("format", ["yaml", "json-data", "portable-text", "notebook"])
def test_a_stored_inverse_brings_a_removed_node_back_as_it_was_spelled(format):
    stored = json.loads((SAMPLES / "version-2/data-inverses.json").read_text())[format]
    undone = barkup.loads(stored["after"], format=format).apply(stored["inverse"])
    assert barkup.dumps(undone.document) == stored["before"]


@pytest.mark.parametrize("name", ["edited.docx", "tracked.docx", "commented.docx"])
def test_a_stored_inverse_gives_back_the_bytes_of_a_word_file(name):
    folder = SAMPLES / "word"
    inverse = json.loads((folder / "inverses.json").read_text())[name]
    undone = barkup.load(folder / name).apply(inverse)
    assert barkup.dump_bytes(undone.document) == (folder / "before.docx").read_bytes()
