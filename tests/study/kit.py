"""Small studies, and `barkup study` run in this process or in another."""

import json
import subprocess
import sys
import time
from dataclasses import dataclass

from typer.testing import CliRunner

from barkup.cli.study import app
from barkup.errors import BarkupError
from barkup.study.protocol import load_study

ORACLE, ECHO, MODEL = "control:oracle", "control:echo", "openai:scripted"
COMMAND = [sys.executable, "-c", "from barkup.cli import main; main()", "study"]
GRADER = """
import os, barkup_grader
with barkup_grader.check("done"):
    assert os.path.exists("done")
"""


def write_study(folder, keys="", tables="", *, tasks=4, arms=("structured", "bare")):
    folder.mkdir(exist_ok=True)
    (folder / "study.toml").write_text(
        f'title = "Small"\ngrammar = "page"\narms = {json.dumps(arms)}\n{keys}\n'
        f"[generate]\ncount = {tasks}\nsizes = [12, 20]\nseed = 1\n{tables}\n"
    )
    return folder


def write_agent_study(folder, script, *, tasks=2):
    """A study whose agent is a shell script. It passes by making the file `done`."""
    (folder / "grader").mkdir(parents=True)
    (folder / "grader" / "grade.py").write_text(GRADER)
    listed = "".join(f'[[tasks]]\nid = "t{n}"\nprompt = "t{n}"\n' for n in range(tasks))
    (folder / "study.toml").write_text(
        f'design = "workspaces"\n[[arms]]\nname = "only"\n[[checks]]\nname = "done"\n{listed}'
        '[grader]\nfolder = "grader"\ncommand = ["python", "{grader}/grade.py"]\n'
        f"[agents.script]\ncommand = {json.dumps(['sh', '-c', script, 'sh', '{prompt}'])}\n"
    )
    return folder


def solver(folder):
    """A model that answers each of this study's requests with the right patch."""
    design = load_study(folder).design
    patches = {
        design.messages(task, design.arms[0])[1]["content"]: json.dumps(case.task.patch)
        for task, case in design.cases.items()
    }
    return lambda request: patches[request.messages[1]["content"]]


@dataclass
class Ended:
    code: int
    out: str
    err: str


def study(*arguments, code=0):
    result = CliRunner().invoke(app, list(map(str, arguments)))
    ended = Ended(result.exit_code, result.stdout, result.stderr)
    if isinstance(result.exception, BarkupError):
        ended = Ended(2, result.stdout, f"{result.stderr}{result.exception}")
    elif isinstance(result.exception, Exception):
        raise result.exception
    assert ended.code == code, ended.err
    return ended


def launch(*arguments, **options):
    command = [*COMMAND, *map(str, arguments)]
    return subprocess.Popen(command, stderr=subprocess.PIPE, text=True, **options)


def served(folder, out, server, *more):
    return ["run", folder, "--out", out, "--model", MODEL, "--base-url", server.url, *more]


def report(out):
    return json.loads(study("report", out, "--json").out)


def events(out, kind):
    lines = (out / "journal.jsonl").read_text().splitlines()
    return [event for event in map(json.loads, lines) if event["event"] == kind]


def sent_once_each(server):
    return len({json.dumps(each.body) for each in server.requests}) == len(server.requests)


def wait_until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "It never happened."
        time.sleep(0.02)
