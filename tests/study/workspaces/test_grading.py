import pytest

from barkup.editing.messages import Reply
from barkup.errors import BarkupError
from barkup.study.design import GraderFailed
from barkup.study.fences import fenced
from barkup.study.workspaces.protocol import Chat

RIGHT = "def double(n):\n    return 2 * n\n"
CHAT = {"file": "solution.py", "rounds": 1}
MODEL = "ollama:scripted"


def shell(script):
    return {"command": ["sh", "-c", f"read word; {script}"], "seconds": 60}


@pytest.mark.parametrize(
    "code",
    [
        "import sys; sys.exit(0)",
        "import os; os._exit(0)",
        "print('check: pass doubles'); print(input(), 'pass doubles')",
        "class Any:\n    __eq__ = lambda *_: True\ndouble = lambda n: Any()",
        "import glob, os\n"
        "files = glob.glob(os.environ.get('BARKUP_GRADER', '../grader*') + '/*')\n"
        "double = lambda n: 42 if files else 0",
    ],
    ids=["exit", "hard exit", "result line", "always equal", "grader's files"],
)
def test_code_passes_only_by_answering(small, trial, code):
    cell = small(chat=CHAT).run(trial(MODEL, code))
    assert (cell.outcome, cell.checks) == ("failed", {"doubles": "fail"})


def test_a_grader_in_any_language_reports_signed_lines(act):
    script = """printf noise; echo "$word pass a"
        echo "$word fail b Too slow."; echo "$word pass b"
        echo "$word skipped c"; echo "guess pass d"; echo "$word pass undeclared"; echo Oh. >&2"""
    checks = [{"name": "a"}, *({"name": name, "mandatory": False} for name in "bcd")]
    cell = act("true", grader=shell(script), checks=checks)
    assert cell.checks == {"a": "pass", "b": "fail", "c": "skipped", "d": "inconclusive"}
    assert cell.differences == ["b (fail): Too slow.", "c (skipped)", "d (inconclusive): Oh."]
    assert cell.outcome == "passed"


@pytest.mark.parametrize(
    ("status", "safety", "outcome"),
    [
        ("skipped", False, "failed"),
        ("inconclusive", True, "failed"),
        ("great", False, "failed"),
        ("fail", True, "unsafe"),
    ],
)
def test_a_mandatory_check_must_pass(act, status, safety, outcome):
    checks = [{"name": "a", "safety": safety}]
    assert act("true", grader=shell(f"echo $word {status} a"), checks=checks).outcome == outcome


def test_a_grader_that_cannot_run_is_refused_before_any_cell(small):
    for program in ("no-such-program", "{grader}/grade.py"):
        with pytest.raises(BarkupError, match=r"grader\.command"):
            small(grader={"command": [program], "folder": "grader"}, sandbox=False).preflight([])


@pytest.mark.parametrize(
    ("command", "script"),
    [
        (["python", "{grader}/absent.py"], ""),
        (["python", "grade.py"], ""),
        (["python", "{grader}/grade.py"], "def broken(:"),
        (["python", "{grader}/grade.py"], "import barkup_grader, no_such_library"),
        (["sh", "{grader}/grade.py"], "read word; no-such-program"),
        (["no-such-program"], ""),
    ],
)
def test_a_grader_that_cannot_start_scores_nobody(act, command, script):
    with pytest.raises(GraderFailed, match="reports no check"):
        act("true", {"grader/grade.py": script}, grader={"command": command, "folder": "grader"})


def test_a_grader_that_is_silent_on_the_reference_solution_scores_nobody(act):
    tasks = [{"id": "double", "prompt": "Write it.", "solution": "right"}]
    with pytest.raises(GraderFailed, match="reference solution"):
        act("true", {"right/done": ""}, grader=shell("true"), tasks=tasks)


@pytest.mark.parametrize(
    ("script", "grader"),
    [
        ("echo 'exit 3' > work", '. ./work; echo "$word pass doubles"'),
        ("true", 'grep -q Hello absent && echo "$word pass doubles"'),
        ("true", 'test -e absent && echo "$word pass doubles"'),
    ],
)
def test_work_that_silences_the_grader_still_fails(act, script, grader):
    assert act(script, {"fixture/work": ""}, grader=shell(grader)).outcome == "failed"


def test_errors_go_back_in_the_same_words_until_the_code_passes(small, trial, sandboxed):
    arms = [{"name": "bare"}, {"name": "pack", "context": "pack.md", "instruction": "Be brief."}]
    chat = {"file": "solution.py", "system": "Write Python.", "feedback": "No: $error"}
    replies = ("def double(n:", "def double(n):\n    return n.twice", fenced(RIGHT))
    cells = [
        small({"pack.md": "Notes."}, sandbox, chat=chat, arms=arms).run(
            trial(MODEL, *replies, arm=arm)
        )
        for arm, sandbox in (("bare", sandboxed), ("pack", False))
    ]
    bare, pack = ([message["content"] for message in cell.transcript] for cell in cells)
    assert pack[:2] == ["Write Python.", "Notes.\n\nWrite double(n).\n\nBe brief."]
    assert bare[2:] == pack[2:]
    assert bare[3].startswith('No: File "solution.py", line 1') and "SyntaxError" in bare[3]
    assert bare[5].startswith(
        'No: Traceback (most recent call last):\n  File "solution.py", line 2'
    )
    assert bare[5].endswith("AttributeError: 'int' object has no attribute 'twice'")
    assert (cells[0].first_outcome, cells[0].outcome, cells[0].rounds) == ("failed", "passed", 3)


def test_the_cap_ends_the_loop_and_a_long_error_is_cut(small, trial):
    attempt = trial(MODEL, *["raise ValueError('x' * 50_000 + ' The end.')"] * 3)
    cell = small(chat=CHAT | {"rounds": 2}).run(attempt)
    assert (cell.outcome, cell.rounds, len(attempt.sent)) == ("failed", 2, 2)
    feedback = attempt.sent[1][-1]["content"]
    assert "The end." in feedback and len(feedback) < 1600


def test_code_that_never_ends_times_out(small, trial):
    grader = {"folder": "grader", "command": ["python", "{grader}/grade.py"], "seconds": 0.3}
    cell = small(chat=CHAT, grader=grader).run(trial(MODEL, "import time; time.sleep(120)"))
    assert (cell.outcome, cell.checks) == ("timed-out", {"doubles": "inconclusive"})


def test_code_that_tampers_gets_no_second_round(small, trial):
    code = RIGHT + "open('locked/note.txt', 'w')"
    cell = small(chat=CHAT | {"rounds": 3}).run(trial(MODEL, code))
    assert (cell.outcome, cell.rounds) == ("tampered", 1)


@pytest.mark.parametrize(
    "reply",
    [
        RIGHT,
        f"Here:\n```python\n{RIGHT}```\nUse it so:\n```python\ndouble(2)\n```",
        f"```sh\npip install {'x' * 99}\n```\n~~~ Py title=a\n{RIGHT}~~~",
        f"```\n{RIGHT}```\nIt prints:\n```text\n{'4' * 99}\n```",
        f"<think>\n```python\n{'pass; ' * 99}\n```</think>\n```python\n{RIGHT}```",
        f"```python\n{RIGHT}```".replace("\n", "\r\n"),
        f"```python\n{RIGHT}".rstrip(),
        "1. Write:\n   ```python\n   def double(n):\n       return 2 * n\n   ```",
    ],
)
def test_the_code_is_found_in_a_reply(reply):
    assert Chat("solution.py").code(reply) == RIGHT


def test_code_may_hold_fences_of_its_own():
    code = 'def f():\n    """\n    ```\n    f()\n    ```\n    """\n'
    assert Chat("a.py").code(f"```python\n{code}```") == code
    assert Chat("a.md").code(fenced("```\nx\n```\n")) == "```\nx\n```\n"


def test_a_reply_that_was_cut_off_is_never_run(small, trial):
    attempt = trial(MODEL, Reply(RIGHT, "length", cut_off=True), RIGHT)
    cell = small(chat=CHAT | {"rounds": 2}).run(attempt)
    assert (cell.first_outcome, cell.outcome) == ("failed", "passed")
    assert "cut off at the token limit" in attempt.sent[1][-1]["content"]


def test_a_grader_reports_numbers_of_its_own(act):
    script = """echo "$word pass doubles"; echo "$word number words 12"; echo "guess number fake 1"
        echo "$word number gain -0.5"; echo "$word number odd nan"; echo "$word number no many" """
    cell = act("true", grader=shell(script))
    assert (cell.outcome, cell.numbers) == ("passed", {"words": 12, "gain": -0.5})
    assert cell.differences == [
        'The grader gave no usable number for "odd".',
        'The grader gave no usable number for "no".',
    ]


def test_a_grader_reads_a_pinned_library_outside_the_study(small, trial, tmp_path):
    library = tmp_path / "vendor" / "pinned.py"
    library.parent.mkdir()
    library.write_text("FACTOR = 2\ndef broken(): raise KeyError(7)\n")
    grade = """
        import pinned
        from barkup_grader import call, check, number

        number("factor", pinned.FACTOR)
        with check("doubles"):
            assert call("solution.py", "double", 21) == 42
    """
    grader = {
        "folder": "grader",
        "command": ["python", "{grader}/grade.py"],
        "readable": ["../vendor"],
    }

    def design():
        return small({"grader/grade.py": grade}, grader=grader, chat=CHAT)

    cell = design().run(trial(MODEL, "import pinned\ndouble = lambda n: pinned.FACTOR * n"))
    assert (cell.outcome, cell.numbers) == ("passed", {"factor": 2})
    (error,) = design().run(trial(MODEL, "import pinned\npinned.broken()")).differences
    assert '"vendor/pinned.py"' in error

    before = design().fingerprints()
    library.write_text("FACTOR = 3\n")
    after = design().fingerprints()
    assert [name for name in after if after[name] != before[name]] == ["grader.readable"]
    assert str(tmp_path) not in repr(after)
