"""Ways in which a run could be made to say what its data do not show."""

import json
from collections import Counter

import pytest

from barkup.study.protocol import load_study
from barkup.study.results import read_results
from tests.loopback import Answer, Loopback, error
from tests.study.kit import (
    ECHO,
    MODEL,
    ORACLE,
    events,
    report,
    served,
    solver,
    study,
    write_agent_study,
    write_study,
)

AMEND = ("--amend", "A reason.", "--json")


def ran(*command):
    return json.loads(study(*command, *AMEND).out)["ran"]


def tally(out):
    return Counter((cell.arm, cell.status, cell.outcome) for cell in read_results(out).cells)


def worded(folder, text, keys=""):
    tables = f'[templates]\nmine = "{text}"'
    return write_study(folder, keys, tables, arms=["mine", "bare"])


def helped_by(word, folder):
    solve = solver(folder)
    return lambda request: solve(request) if word in request.messages[-1]["content"] else "No."


@pytest.mark.parametrize("lock_first", [False, True])
def test_a_changed_template_is_run_again_and_its_old_cells_count_nowhere(small, out, lock_first):
    with Loopback(helped_by("Please", worded(small, "Please."))) as server:
        study(*served(small, out, server))
        worded(small, "Again.")
        if lock_first:
            study("lock", small, "--out", out, *AMEND)
            assert tally(out)["mine", "missing", None] == 4
        assert ran(*served(small, out, server)) == 4
        assert ran(*served(small, out, server)) == 0
    assert tally(out) == {
        ("mine", "superseded", "recovered"): 4,
        ("mine", "scored", "still-invalid"): 4,
        ("bare", "scored", "still-invalid"): 4,
    }
    assert [(arm["n"], arm["successes"]) for arm in report(out)["arms"]] == [(4, 0), (4, 0)]


def test_changing_back_gives_no_second_chance(small, out):
    with Loopback(helped_by("Please", worded(small, "Again."))) as server:
        study(*served(small, out, server))
        assert ran(*served(worded(small, "Please."), out, server)) == 4
        assert ran(*served(worded(small, "Again."), out, server)) == 0
    assert tally(out)["mine", "scored", "still-invalid"] == 4
    assert tally(out)["mine", "superseded", "recovered"] == 4


def test_an_arm_that_is_dropped_and_comes_back_changed_is_run_again(small, out):
    run = ["run", small, "--model", ORACLE, "--out", out]
    worded(small, "Please.")
    study(*run)
    write_study(small, arms=["bare"])
    assert ran(*run) == 0
    assert tally(out)["mine", "excluded", "recovered"] == 4
    worded(small, "Again.")
    assert ran(*run) == 4


@pytest.mark.parametrize(
    ("change", "cells"),
    [
        ({"tables": "[sampling]\ntemperature = 1"}, 8),
        ({"keys": "rounds = 2"}, 8),
        ({"keys": "draws = 2"}, 8),
        ({"tables": "[analysis]\nmargin = 0.2"}, 0),
        ({"arms": ["structured", "bare", "codes"]}, 4),
    ],
)
def test_an_amendment_runs_the_cells_whose_terms_are_new(small, out, change, cells):
    with Loopback("No.") as server:
        study(*served(small, out, server))
        assert ran(*served(write_study(small, **change), out, server)) == cells


def test_a_changed_answer_is_graded_afresh(small, out, tmp_path):
    tree = {"type": "document", "id": "top"}
    run = ["run", small, "--cases", tmp_path / "tasks.jsonl", "--model", ORACLE, "--out", out]
    for name, cells in (("a", 4), ("b", 2)):
        rows = [
            {"id": task, "instruction": "Name it.", "tree": tree, "expected": tree | {"name": new}}
            for task, new in (("kept", "a"), ("changed", name))
        ]
        (tmp_path / "tasks.jsonl").write_text("\n".join(map(json.dumps, rows)))
        assert ran(*run) == cells


def test_a_half_finished_cell_does_not_reuse_replies_to_other_messages(small, out):
    with Loopback("No.") as server:
        worded(small, "Please.", "rounds = 2")
        study(*served(small, out, server), "--budget-tokens", 1, code=3)
        worded(small, "Again.", "rounds = 2")
        study(*served(small, out, server), "--limit", 1, *AMEND)
    assert [request.messages[3]["content"] for request in server.requests] == [
        "Please.",
        "Again.",
        "Again.",
    ]


def test_a_change_to_one_arms_files_runs_only_its_agent_again(tmp_path, out):
    folder = write_agent_study(tmp_path / "agents", "touch done", tasks=1)
    run = ["run", folder, "--model", "agent:script", "--no-sandbox", "--out", out]
    study(*run)
    (folder / "notes").mkdir()
    with (folder / "study.toml").open("a") as protocol:
        protocol.write('[[arms]]\nname = "noted"\nfiles = "notes"\n')
    for note in ("One.", "Two."):
        (folder / "notes/NOTE").write_text(note)
        assert ran(*run) == 1
    assert (
        tally(out)["only", "scored", "passed"] == tally(out)["noted", "superseded", "passed"] == 1
    )


def test_an_exclusion_keeps_the_outcome_that_was_seen_even_across_an_amendment(small, out):
    run = ["run", small, "--model", ECHO, "--out", out]
    study(*run)
    first, second = (cell.task for cell in read_results(out).cells[:4:2])
    study("exclude", out, "--task", first, "--reason", "It lost.")
    write_study(small, "rounds = 2")
    study(*run, "--limit", 0, *AMEND)
    study("exclude", out, "--task", second, "--reason", "So did this.")
    assert ran(*run) == 4
    assert tally(out)["bare", "excluded", "still-invalid"] == 2


def test_excluding_the_lost_tasks_does_not_pass_the_gate(tmp_path, out):
    gate = '[templates]\nmine = "Please."\n[analysis]\ngate = { first = "mine", second = "bare" }'
    folder = write_study(tmp_path / "s", tables=gate, tasks=11, arms=["mine", "bare"])
    design, solve = load_study(folder).design, solver(folder)
    lost = {design.messages(task.id, "bare")[1]["content"]: task.id for task in design.tasks[:4]}

    def model(request):
        wins = (request.messages[-1]["content"] == "Please.") != (
            request.messages[1]["content"] in lost
        )
        return solve(request) if wins else "No."

    study("lock", folder, "--model", MODEL, "--out", out)
    with Loopback(model) as server:
        study(*served(folder, out, server))
    study("exclude", out, *(f"--task={task}" for task in lost.values()), "--reason", "Odd ones.")
    assert report(out)["comparisons"][0]["pExact"] < 0.05
    assert "exclu" in report(out)["label"]
    study("report", out, "--check", code=1)


def test_a_broken_grader_stops_the_run_and_costs_the_agent_nothing(tmp_path, out):
    folder = write_agent_study(tmp_path / "agents", "touch done")
    grader = folder / "grader/grade.py"
    working = grader.read_text()
    grader.write_text(f"import no_such_library\n{working}")
    run = ["run", folder, "--model", "agent:script", "--no-sandbox", "--out", out]
    for attempt in (1, 2):
        assert "no_such_library" in study(*run, code=3).err
        assert len(events(out, "start")) == attempt
    assert report(out)["statuses"] == {"invalid": 2}
    grader.write_text(working)
    assert ran(*run) == 2
    assert tally(out) == {("only", "scored", "passed"): 2}


def test_a_run_says_at_once_that_a_reply_was_cut_off(small, out):
    with Loopback(Answer("[", cut_off=True)) as server:
        said = study(*served(small, out, server), "--max-tokens", 7).err
    assert said.startswith(f"warning: A reply of {MODEL} in arm structured was cut off at 7 tokens")
    assert said.count("warning") == 1 and "cut off a reply in 8 cells" in said


def with_arms(folder, arms, tables="", tasks=4):
    write_study(folder, tables=tables, tasks=tasks, arms=["ARMS"])
    protocol = folder / "study.toml"
    protocol.write_text(protocol.read_text().replace('"ARMS"', arms))
    return folder


def test_the_name_of_a_table_does_not_seed_its_arm(tmp_path):
    arms = '{ name = "structured", structured = true }, { name = "free", structured = false }'
    design = load_study(with_arms(tmp_path, arms)).design
    for task in design.tasks:
        assert design.messages(task.id, "structured")[1:] == design.messages(task.id, "free")[1:]
    assert 'Only the bare name stands for feedback = "structured" and seeded = true' in (
        study("plan", tmp_path).out
    )


@pytest.mark.parametrize("rounds", [1, 2])
def test_a_prompt_that_is_too_long_is_the_failure_of_its_arm(tmp_path, out, rounds):
    arms = '{ name = "long", instructions = "Padding." }, { name = "short" }'
    folder = with_arms(tmp_path / "s", arms, f"[settings]\nrounds = {rounds}", tasks=12)
    solve = solver(folder)

    def answer(request):
        if "Padding." not in request.messages[0]["content"]:
            return solve(request)
        is_last = len(request.messages) == 2 * rounds
        return error(400, "This exceeds the maximum context length.") if is_last else "No."

    with Loopback(answer) as server:
        said = study(*served(folder, out, server)).err
        study(*served(folder, out, server))
    assert said.count("counts as a failure of that arm") == 1
    assert len(server.requests) == 12 + 12 * rounds
    assert tally(out) == {
        ("long", "scored", "still-invalid"): 12,
        ("short", "scored", "recovered"): 12,
    }
    assert read_results(out).cells[0].differences[0].startswith("prompt-too-long")


def drop_an_arm(lines):
    return [line for line in lines if json.loads(line).get("cell", [])[2:3] != ["bare"]]


def without_links(lines):
    events = ({k: v for k, v in json.loads(line).items() if k != "link"} for line in lines)
    return [json.dumps(event) + "\n" for event in events]


@pytest.mark.parametrize(
    "spoil",
    [
        drop_an_arm,
        lambda lines: without_links(drop_an_arm(lines)),
        lambda lines: lines[1:],
        lambda lines: lines[:-1],
        lambda lines: [*lines[:-3], lines[-3][:20]],
        lambda lines: [],
        lambda lines: [*lines[:-1], lines[-1].replace("still-invalid", "recovered")],
        lambda lines: [*lines[:-2], lines[-1], lines[-2]],
    ],
)
def test_a_journal_with_lines_taken_out_or_changed_is_refused(small, out, spoil):
    study("lock", small, "--model", ECHO, "--out", out)
    study("run", small, "--out", out)
    journal = out / "journal.jsonl"
    spoiled = "".join(spoil(journal.read_text().splitlines(keepends=True)))
    journal.write_text(spoiled)
    for command in (("run", small, "--out", out), ("report", out)):
        assert "The journal is damaged, since" in study(*command, code=2).err
    assert journal.read_text() == spoiled


def test_a_run_that_resumes_without_the_note_of_its_end_says_so(small, out):
    study("run", small, "--model", ECHO, "--out", out, "--limit", 2)
    (out / "journal.end").unlink()
    study("run", small, "--out", out)
    assert any("without its journal.end" in note for note in read_results(out).run.notes)
