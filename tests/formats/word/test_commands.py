"""Word files through the commands, which carry them as bytes or as base64."""

import json
import os
import subprocess
import sys
from base64 import b64decode, b64encode

import pytest

from tests.formats.word.files import body, replace, sample

DATA, PATCH = sample(), [replace("thirty", "sixty")]


@pytest.fixture
def files(tmp_path):
    (tmp_path / "a.docx").write_bytes(DATA)
    (tmp_path / "patch.json").write_text(json.dumps(PATCH))
    return [tmp_path / "a.docx", tmp_path / "patch.json"]


def apply(*arguments, stdout=subprocess.PIPE, **options):
    command = [sys.executable, "-m", "barkup", "apply", *arguments]
    return subprocess.run(command, stdout=stdout, stderr=subprocess.PIPE, **options)


def test_a_result_and_a_batch_carry_base64(files):
    result = json.loads(apply(*files, "--json").stdout)
    assert "sixty days" in body(b64decode(result["base64"]))
    lines = [{"base64": result["base64"], "patch": result["inverse"]}, {"base64": "?", "patch": []}]
    answers = apply("--batch", input="\n".join(map(json.dumps, lines)).encode()).stdout
    undone, refused = map(json.loads, answers.splitlines())
    assert undone["base64"] == b64encode(DATA).decode()
    assert "base64" in refused["issues"][0]["message"]


def test_bytes_go_to_a_pipe_but_not_to_a_terminal(files):
    assert "sixty days" in body(apply(*files).stdout)
    ours, theirs = pytest.importorskip("pty").openpty()
    refused = apply(*files, stdout=theirs)
    os.close(ours)
    os.close(theirs)
    assert (refused.returncode, b"--output" in refused.stderr) == (2, True)
