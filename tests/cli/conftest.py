import io
import shutil
import subprocess
import sys
from collections import namedtuple
from pathlib import Path

import pytest

from barkup.cli import main

Run = namedtuple("Run", "code out err")


@pytest.fixture
def folder(tmp_path, corpus, monkeypatch):
    """The current folder, holding the example documents and patches."""
    for part in ("documents", "patches"):
        shutil.copytree(corpus / part, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.fixture
def run(folder, monkeypatch, capsysbinary):
    """Runs `barkup` in this process, which is fifty times quicker than starting one."""

    def run(*arguments, stdin=""):
        monkeypatch.setattr(sys, "argv", ["barkup", *map(str, arguments)])
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(stdin.encode())))
        with pytest.raises(SystemExit) as exit:
            main()
        out, err = capsysbinary.readouterr()
        return Run(exit.value.code, out.decode(), err.decode())

    return run


@pytest.fixture
def start(folder, monkeypatch):
    """Starts `barkup` as a process of its own."""
    monkeypatch.setenv("PYTHONPATH", str(Path(__file__).parents[2]))

    def start(*arguments, **options):
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        return subprocess.Popen([sys.executable, "-m", "barkup", *arguments], **pipes | options)

    return start
