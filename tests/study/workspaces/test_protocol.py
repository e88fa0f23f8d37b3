import hashlib
import re

import pytest

from barkup.errors import BarkupError
from barkup.study.storage.terms import design_terms
from barkup.study.subjects import subject_named

BARE = {"name": "bare"}
TASK = {"id": "double", "prompt": "Write double(n)."}
RULES = [{"id": "R-1", "telltales": ["Secret handshake"]}]
PLACEBO = [
    {"name": "pack", "context": "pack.md"},
    {"name": "sham", "context": "sham.md", "placebo_for": "pack"},
]


@pytest.mark.parametrize(
    ("files", "keys", "fault"),
    [
        ({"fixture/a.py": "# SECRET\n  handshake"}, {"rules": RULES}, 'in "a.py" of the fixture'),
        ({"fixture/a": "secret handshake".encode("utf-16")}, {"rules": RULES}, "of the fixture"),
        ({"fixture/secret handshake.md": ""}, {"rules": RULES}, "of the fixture"),
        ({}, {"rules": RULES, "preamble": "A secret handshake."}, "in the preamble"),
        ({}, {"rules": [{"id": "R", "telltales": ["double("]}]}, "in the prompt of double"),
        (
            {"pack.md": "secret handshake", "sham.md": "secret handshake"},
            {"rules": RULES, "arms": PLACEBO},
            "in placebo sham",
        ),
        ({"pack.md": "x" * 100, "sham.md": "y" * 66}, {"arms": PLACEBO}, "has 66 characters"),
        ({"pack.md": "x" * 100, "sham.md": "y" * 151}, {"arms": PLACEBO}, "has 151 characters"),
        (
            {"s/solution.py": ""},
            {
                "tasks": [TASK | {"solution": "s"}],
                "grader": {"command": ["true"], "readable": ["s"]},
            },
            'grader.readable exposes "s"',
        ),
        (
            {},
            {"arms": [BARE, {"name": "b", "instruction": "Hurry."}], "arms_differ_in": {}},
            "Prompts differ",
        ),
        (
            {"b/rule.md": "", "b/stray.md": ""},
            {"arms": [BARE, {"name": "b", "files": "b"}], "arms_differ_in": {"files": ["rule.*"]}},
            'differ in "stray.md", which',
        ),
        (
            {"b/locked/note.txt": "Replaced."},
            {"arms": [BARE, {"name": "b", "files": "b"}]},
            'differ in "locked/note.txt"',
        ),
        (
            {"fixture/b/rule.md": ""},
            {"arms": [BARE, {"name": "b", "files": "fixture/b"}]},
            'The fixture holds "fixture/b"',
        ),
        (
            {"a/b/rule.md": ""},
            {"arms": [{"name": "a", "files": "a"}, {"name": "b", "files": "a/b"}]},
            'Arm "a" holds "a/b"',
        ),
        ({}, {"fixture": "."}, 'The fixture holds "grader"'),
        (
            {},
            {"agents": {"it": {"command": ["true"], "readable": ["grader/grade.py"]}}},
            'readable exposes "grader"',
        ),
        ({}, {"checks": [{"name": "a", "mandatory": False}]}, "no mandatory check"),
        ({"s/locked/note.txt": ""}, {"tasks": [TASK | {"solution": "s"}]}, "changes protected"),
    ],
)
def test_plan_finds_a_flaw(small, files, keys, fault):
    (found,) = small(files, **keys).findings().faults
    assert fault in found


def test_plan_warns_of_a_protected_path_that_nothing_names(small):
    (caution,) = small().cautions()
    assert 'names protected "locked"' in caution
    assert not list(small(preamble="Leave locked/ as it is.").cautions())


def test_plan_says_what_it_proved(small):
    files = {"pack.md": "Secret handshake".ljust(100, "."), "sham.md": "y" * 122}
    findings = small(files, arms=PLACEBO, rules=RULES).findings()
    assert not findings.faults
    assert findings.lines == [
        "Prompts differ only by what an arm adds, in characters: pack 100, sham 122.",
        "Workspaces are byte-identical across arms.",
        'Placebo "sham" has 122 characters, and "pack" has 100 (+22.0%).',
        "The fixture, the prompts and any placebo hold none of 1 tell-tale string.",
    ]


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"arms": [BARE, BARE]}, '"bare" is declared more than once'),
        ({"arms": [BARE | {"context": "absent.md"}]}, 'has no "absent.md"'),
        ({"arms": [BARE | {"context": "blank.md"}]}, '"blank.md" is empty'),
        ({"arms": [BARE | {"placebo_for": "bare"}]}, 'no other arm "bare"'),
        ({"fixture": "grader/grade.py"}, "must be a folder"),
        ({"checks": [{"name": "a", "tasks": ["duble"]}]}, 'Did you mean "double"?'),
        ({"chat": {"file": "../a.py"}}, "must lie in the workspace"),
        ({"chat": {"file": "locked"}}, '"locked" is a file in one layer and a folder in another'),
        ({"chat": {"file": "a.py", "feedback": "Again."}}, "must hold $error"),
        ({"selection": {"seed": 1, "tasks": 2}}, "asks for 2"),
        ({"grader": {"command": ["true"], "readable": ["~nobody-here"]}}, "There is no"),
        ({"grader": {"command": ["true"], "readable": [".."]}}, "holds the whole study"),
        ({"split": "development"}, "no development task"),
        ({"grader": {"command": ["true"], "second": 1}}, 'Did you mean "seconds"?'),
    ],
)
def test_a_bad_protocol_names_its_cause(small, keys, message):
    with pytest.raises(BarkupError, match=re.escape(message)):
        small({"blank.md": "\n"}, **keys)


def test_a_fixture_may_link_only_within_itself(small, tmp_path):
    small()
    (tmp_path / "study/fixture/note").symlink_to("locked/note.txt")
    assert small().protocol.fixture["note"].kind == "link"
    (tmp_path / "study/fixture/answers").symlink_to("../grader")
    with pytest.raises(BarkupError, match="answers is a link that leaves its folder"):
        small()


@pytest.mark.parametrize(
    ("model", "message"),
    [
        ("agent:it", 'no agent "it"'),
        ("ollama:any", r"no \[chat\] table"),
        ("control:oracle", "needs a solution for double"),
    ],
)
def test_a_subject_that_cannot_run_is_refused(small, model, message):
    with pytest.raises(BarkupError, match=message):
        small().subject_fingerprint(subject_named(model))


def test_the_draw_is_the_documented_one_whatever_the_order(small):
    tasks = [TASK | {"id": f"t{number}", "null": number >= 6} for number in range(10)]
    tasks.append(TASK | {"id": "practice", "development": True})
    selection = {"seed": 7, "tasks": 3, "null_tasks": 1}

    def lowest(numbers, count):
        ids = [f"t{number}" for number in numbers]
        return sorted(ids, key=lambda id: hashlib.sha256(f"7:{id}".encode()).hexdigest())[:count]

    for listed in (tasks, tasks[::-1]):
        design = small(tasks=listed, selection=selection)
        assert {task.id for task in design.tasks} == {
            *lowest(range(6), 3),
            *lowest(range(6, 10), 1),
        }
        assert design.findings().lines[0].startswith("4 of 10 tasks were drawn")
    assert [task.id for task in small(tasks=tasks, split="development").tasks] == ["practice"]


@pytest.mark.parametrize("name", ["fixture/a", "grader/a", "arm/a", "solution/a", "pack.md"])
def test_the_lock_covers_every_file_but_no_litter(small, name):
    keys = {
        "arms": [BARE | {"files": "arm", "context": "pack.md"}],
        "tasks": [TASK | {"solution": "solution"}],
    }
    files = dict.fromkeys(["fixture/a", "grader/a", "arm/a", "solution/a", "pack.md"], "Old.")
    before = design_terms(small(files, **keys))
    assert design_terms(small(files | {"fixture/__pycache__/a.pyc": ""}, **keys)) == before
    assert design_terms(small(files | {name: "New."}, **keys)) != before


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_pack_saved_on_windows_is_the_same_pack(small, encoding):
    saved = "Café\r\nnotes\r\n".encode(encoding)
    design = small({"pack.md": saved}, arms=[BARE | {"context": "pack.md"}])
    assert design.messages("double", "bare")[0]["content"] == "Café\nnotes\n\nWrite double(n)."
