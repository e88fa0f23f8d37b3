import errno
import os
import resource
import signal
import threading

import pytest

from barkup.study.results import read_results
from tests.loopback import Loopback, error
from tests.study.kit import (
    ORACLE,
    events,
    launch,
    report,
    sent_once_each,
    served,
    solver,
    study,
    wait_until,
    write_agent_study,
    write_study,
)


def held(answer, gate):
    def step(request):
        gate.wait(60)
        return answer(request)

    return step


def test_kill_9_loses_only_the_call_in_flight_and_frees_the_folder(small, out):
    solve, gate = solver(small), threading.Event()
    with Loopback(solve, solve, solve, held(solve, gate), solve) as server:
        with launch(*served(small, out, server)) as process:
            wait_until(lambda: len(server.requests) == 4)
            second = study(*served(small, out, server), code=2)
            meanwhile = report(out)["statuses"]
            process.kill()
        gate.set()
        study(*served(small, out, server))
    assert "Another barkup process" in second.err
    assert meanwhile == {"scored": 3, "missing": 5}
    assert len(server.requests) == 9
    assert server.requests[3].body == server.requests[4].body
    assert report(out)["statuses"] == {"scored": 8}
    assert {path.name for path in out.iterdir()} == {"lock.json", "journal.jsonl", "journal.end"}


def test_ctrl_c_keeps_the_reply_that_was_on_its_way(small, out):
    solve, gate = solver(small), threading.Event()

    def heed_ctrl_c():  # a shell makes its background jobs ignore it
        signal.signal(signal.SIGINT, signal.SIG_DFL)

    with Loopback(solve, held(solve, gate), solve) as server:
        with launch(*served(small, out, server), preexec_fn=heed_ctrl_c) as process:
            wait_until(lambda: len(server.requests) == 2)
            process.send_signal(signal.SIGINT)
            assert "Ctrl-C again" in process.stderr.readline()
            gate.set()
            assert "Traceback" not in process.stderr.read()
        assert process.returncode == 130
        assert report(out)["statuses"] == {"scored": 2, "missing": 6}
        study(*served(small, out, server))
    assert len(server.requests) == 8


@pytest.mark.parametrize("cut", [1, 2, 40])
def test_a_torn_last_line_costs_no_call(small, out, cut):
    journal = out / "journal.jsonl"
    with Loopback(solver(small)) as server:
        study(*served(small, out, server, "--limit", 3))
        journal.write_bytes(journal.read_bytes()[:-cut])
        assert report(out)["statuses"]["scored"] == (3 if cut == 1 else 2)
        study(*served(small, out, server))
    assert len(server.requests) == len(events(out, "result")) == 8


def test_damage_in_the_middle_is_named_and_nothing_is_run_again(small, out):
    study("run", small, "--model", ORACLE, "--out", out)
    lines = (out / "journal.jsonl").read_text().splitlines(keepends=True)
    for damage in (lines[4][:-9] + "\n", '{"event": "result"}\n'):
        (out / "journal.jsonl").write_text("".join([*lines[:4], damage, *lines[5:]]))
        assert "line 5: The journal is damaged" in study("run", small, "--out", out, code=2).err


def test_a_run_checked_out_on_windows_still_resumes(small, out):
    study("run", small, "--model", ORACLE, "--out", out, "--limit", 3)
    for path in out.iterdir():
        path.write_text(path.read_text() + "\n", encoding="utf-8-sig", newline="\r\n")
    assert "Ran 5 cells" in study("run", small, "--out", out).err


def test_an_interrupted_cell_does_not_resend_its_finished_rounds(tmp_path, out):
    folder = write_study(tmp_path / "s", "rounds = 3", tasks=1, arms=["bare"])
    with Loopback("No.", error(401), solver(folder)) as server:
        study(*served(folder, out, server), code=3)
        study(*served(folder, out, server))
    assert [len(request.messages) for request in server.requests] == [4, 6, 6]
    (cell,) = read_results(out).cells
    assert (cell.outcome, cell.rounds, cell.input_tokens) == ("recovered", 2, 20)


def test_replies_that_arrive_on_a_full_disk_are_kept(small, out, monkeypatch):
    solve, together = solver(small), threading.Barrier(4, timeout=30)
    write = os.write

    def no_space(descriptor, data):
        write(descriptor, data[:10])
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    def fill_the_disk(request):
        if together.wait() == 0:
            monkeypatch.setattr(os, "write", no_space)
        together.wait()
        return solve(request)

    with Loopback(*[fill_the_disk] * 4, solve) as server:
        command = served(small, out, server, "--concurrency", 4)
        for _ in range(2):
            assert "No space left" in study(*command, code=3).err
            assert report(out)["statuses"] == {"scored": 4, "missing": 4}
        monkeypatch.undo()
        study(*command)
    assert len(server.requests) == len(events(out, "result")) == 8
    assert not (out / "journal.reserve").exists()


def test_a_real_limit_on_the_files_size_is_survived(small, out, tmp_path):
    study("run", small, "--model", ORACLE, "--out", tmp_path / "two", "--limit", 2)
    two_cells = (tmp_path / "two" / "journal.jsonl").stat().st_size

    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (two_cells, two_cells))

    with Loopback(solver(small)) as server:
        with launch(*served(small, out, server), preexec_fn=limit) as process:
            assert "Cannot write" in process.stderr.read()
        assert process.returncode == 3
        assert 0 < len(server.requests) < 8
        study(*served(small, out, server))
    assert sent_once_each(server)
    assert report(out)["statuses"] == {"scored": 8}


def test_an_agent_that_had_started_is_never_run_again(tmp_path, out):
    log = tmp_path / "starts"
    script = f'echo "$1" >> {log}; test "$1" = t0 && sleep 60; touch done'
    folder = write_agent_study(tmp_path / "s", script)
    command = ["run", folder, "--model", "agent:script", "--out", out, "--no-sandbox"]
    with launch(*command) as process:
        wait_until(log.exists)
        process.terminate()
    study(*command)
    assert log.read_text().split() == ["t0", "t1"]
    cells = read_results(out).cells
    assert [(c.status, c.outcome) for c in cells] == [("abandoned", None), ("scored", "passed")]
