import json
import shutil
import threading
from collections import Counter

import pytest

from barkup.seeding.cases import write_cases
from barkup.study.protocol import load_study
from barkup.study.results import read_results
from tests.loopback import Answer, Loopback, dead_url, error
from tests.study.kit import (
    ECHO,
    MODEL,
    ORACLE,
    events,
    report,
    sent_once_each,
    served,
    solver,
    study,
    write_study,
)


def outcomes(out):
    return Counter((cell.model, cell.outcome) for cell in read_results(out).cells)


@pytest.mark.parametrize("keys", ["", 'view = "json"\nreader = "strict"\nrounds = 2'])
def test_the_oracle_recovers_every_cell_and_the_echo_none(tmp_path, out, keys):
    folder = write_study(tmp_path / "s", keys, tasks=5, arms=["hinted", "bare", "unseeded"])
    ended = study("run", folder, "--model", ORACLE, "--model", ECHO, "--out", out)
    assert outcomes(out) == {(ORACLE, "recovered"): 15, (ECHO, "still-invalid"): 15}
    assert ended.out == ""
    assert "\x1b" not in ended.err


def test_each_kind_of_reply_gets_its_outcome(small, out):
    solve = solver(small)

    def cut_off(request):
        return Answer(solve(request), cut_off=True)

    with Loopback(solve, "[]", "No.", cut_off, Answer(None), "NEED-INFO: which?") as server:
        study(*served(small, out, server, "--limit", 6))
    cells = read_results(out).cells[:6]
    assert [c.outcome for c in cells] == ["recovered", "valid-but-wrong", *["still-invalid"] * 4]
    assert cells[1].differences
    assert [c.cut_off for c in cells] == [False, False, False, True, False, False]
    for cell, request in zip(cells, server.requests, strict=False):
        assert list(cell.transcript[:4]) == request.messages


def test_later_rounds_are_measured_apart(tmp_path, out):
    prices = f'[prices]\n"{MODEL}" = {{input = 1e6, output = 2e6}}'
    folder = write_study(tmp_path / "s", "rounds = 3", prices, tasks=1, arms=["bare"])
    with Loopback("No.", solver(folder)) as server:
        study(*served(folder, out, server))
    (cell,) = read_results(out).cells
    assert (cell.first_outcome, cell.outcome, cell.rounds) == ("still-invalid", "recovered", 2)
    assert (cell.input_tokens, cell.output_tokens, cell.cost) == (20, 10, 40)
    sizes = [len(message["content"]) for message in cell.transcript]
    assert (cell.retry_characters, cell.characters) == (sum(sizes), sum(sizes) + sum(sizes[:5]))


def test_usage_that_is_not_reported_stays_unknown(small, out):
    with Loopback(Answer("No.", usage=None)) as server:
        study(*served(small, out, server, "--budget-tokens", 1), code=3)
    cell = read_results(out).cells[0]
    assert (cell.status, cell.input_tokens, len(server.requests)) == ("scored", None, 1)


def test_sampling_reaches_the_provider(tmp_path, out):
    tables = "[sampling]\ntemperature = 0\nmax_tokens = 77\n"
    tables += f'[sampling.models."{MODEL}"]\ntemperature = "none"'
    with Loopback() as server:
        folder = write_study(tmp_path / "s", tables=tables, tasks=1, arms=["bare"])
        study(*served(folder, out, server, "--model", "openai:other"))
    first, second = (request.body for request in server.requests)
    assert "temperature" not in first
    assert second["temperature"] == 0
    assert 77 in second.values()


def test_arms_alternate_as_declared(tmp_path, out):
    folder = write_study(tmp_path / "s", 'order = "alternating"\ndraws = 2', tasks=2)
    study("run", folder, "--model", ORACLE, "--out", out)
    ran = [(event["cell"][2][0], event["order"]) for event in events(out, "result")]
    assert "".join(arm for arm, _ in ran) == "sb" + "bs" + "bs" + "sb"
    assert [order for _, order in ran] == [1, 2] * 4


def test_by_prompt_runs_each_system_prompt_once_and_every_cell(tmp_path, out):
    folder = write_study(tmp_path / "s", 'version = 2\norder = "by-prompt"', tasks=2, arms=[])
    arms = '["hinted", { name = "own", system = "Edit." }, "bare"]'
    protocol = folder / "study.toml"
    protocol.write_text(protocol.read_text().replace("arms = []", f"arms = {arms}"))
    study("run", folder, "--model", ORACLE, "--out", out, "--limit", 3)
    study("run", folder, "--model", ORACLE, "--out", out)
    ran = "".join(event["cell"][2][0] for event in events(out, "result"))
    assert ran in ("hbhb" + "oo", "oo" + "hbhb")


def test_concurrency_is_reached_and_not_passed(small, out):
    together = threading.Barrier(8, timeout=30)
    with Loopback(lambda _: str(together.wait())) as server:
        study(*served(small, out, server, "--concurrency", 8))
    assert (server.peak, len(server.requests)) == (8, 8)


def test_a_limited_run_is_continued(small, out):
    with Loopback(solver(small)) as server:
        study(*served(small, out, server, "--limit", 3))
        assert report(out)["statuses"] == {"scored": 3, "missing": 5}
        study(*served(small, out, server))
        finished = (out / "journal.jsonl").read_bytes()
        study(*served(small, out, server))
    assert outcomes(out) == {(MODEL, "recovered"): 8}
    assert len(server.requests) == 8
    assert (out / "journal.jsonl").read_bytes() == finished


def test_a_providers_failure_is_not_scored_and_is_tried_again(small, out):
    solve = solver(small)
    with Loopback(solve, error(500), solve) as server:
        study(*served(small, out, server, "--retries", 0), code=3)
        assert report(out)["statuses"] == {"scored": 7, "invalid": 1}
        study(*served(small, out, server))
    assert outcomes(out) == {(MODEL, "recovered"): 8}
    assert len(server.requests) == 9


def test_a_halting_failure_stops_the_run(small, out):
    with Loopback("No.", error(429, "Quota", code="insufficient_quota")) as server:
        assert "quota" in study(*served(small, out, server), code=3).err
    assert len(server.requests) == 2
    assert report(out)["statuses"] == {"scored": 1, "invalid": 1, "missing": 6}


def test_hopeless_cells_stop_a_session_but_not_the_next(tmp_path, out):
    folder = write_study(tmp_path / "s", tasks=7)
    with Loopback(*[error(500)] * 10, *["No."] * 4, error(500)) as server:
        assert "in a row" in study(*served(folder, out, server, "--retries", 0), code=3).err
        assert len(server.requests) == 10
        study(*served(folder, out, server, "--retries", 0), code=3)
    assert [cell.status for cell in read_results(out).cells] == ["invalid"] * 10 + ["scored"] * 4


def test_a_mistyped_model_does_not_spoil_the_folder(small, out):
    command = ["run", small, "--out", out, "--model", "openai:typo", "--base-url", dead_url()]
    study(*command, "--retries", 0, code=3)
    study("run", small, "--out", out, "--model", ORACLE)
    assert outcomes(out) == {(ORACLE, "recovered"): 8}


@pytest.mark.parametrize("cap", [("--budget-tokens", 45), ("--budget-cost", 0.03)])
def test_a_cap_holds_over_threads_and_sessions(small, out, cap):
    with Loopback("No.") as server:
        command = served(small, out, server, "--concurrency", 8, "--price", f"{MODEL}=1000,0")
        for _ in range(2):
            assert "The budget is spent" in study(*command, *cap, code=3).err
            assert len(server.requests) == 3
        study(*command, cap[0], 10**6)
    assert len(server.requests) == 8
    assert sent_once_each(server)


def test_a_cap_on_cost_needs_a_price(small, out):
    with Loopback() as server:
        ended = study(*served(small, out, server, "--budget-cost", 1), code=2)
    assert "needs the price" in ended.err
    assert not server.requests
    assert not out.exists()


def test_cases_and_plain_tasks_replace_the_studys_own(small, tmp_path):
    cases = list(load_study(write_study(tmp_path / "other", tasks=3)).design.cases.values())
    seeded = write_cases(cases)
    fields = ("id", "instruction", "focus", "tree", "expected", "patch")
    plain = [{key: row[key] for key in fields} for row in map(json.loads, seeded.splitlines())]
    for name, text in {"cases": seeded, "tasks": "\n".join(map(json.dumps, plain))}.items():
        path = tmp_path / f"{name}.jsonl"
        path.write_text(text)
        study("run", small, "--cases", path, "--model", ORACLE, "--out", tmp_path / name)
        ran = {cell.task: cell.fault_class for cell in read_results(tmp_path / name).cells}
        assert ran == {case.task.id: case.fault_class for case in cases}


def test_the_folder_alone_makes_the_report_and_gives_nothing_away(
    small, out, tmp_path, monkeypatch
):
    key = "sk-test-0123456789abcdefghijklmnop"
    monkeypatch.setenv("OPENAI_API_KEY", key)
    with Loopback(error(400, f"Bad request with {key}"), solver(small)) as server:
        study(*served(small, out, server), code=3)
    before = report(out)
    shutil.rmtree(small)
    moved = out.rename(tmp_path / "elsewhere")
    assert report(moved) == before
    files = {path.name: path.read_text() for path in moved.iterdir()}
    assert files.keys() == {"lock.json", "journal.jsonl", "journal.end"}
    assert not any(key in text or str(tmp_path) in text for text in files.values())
    system_prompt = json.dumps(server.requests[0].messages[0]["content"])
    assert files["journal.jsonl"].count(system_prompt) == 1
