import subprocess
import sys
import threading
import time
from dataclasses import replace

import pytest

from barkup.study.design import InvalidCell
from barkup.study.workspaces.sandbox.bubblewrap import Grants
from barkup.study.workspaces.sandbox.process import OUTPUT_BYTES, NotStarted

# Leaves a grandchild in a session of its own, which holds a lock for as long as it lives.
DAEMON = """
import fcntl, os, sys, time
held = open("held", "w")
fcntl.flock(held, fcntl.LOCK_EX)
if not os.fork():
    os.setsid()
    if not os.fork():
        os.closerange(0, 3)
        open("ready", "w").close()
        time.sleep(120)
    os._exit(0)
while not os.path.exists("ready"):
    time.sleep(0.01)
time.sleep(float(sys.argv[1]))
"""
linux = pytest.mark.skipif(sys.platform != "linux", reason="only Linux has subreapers")


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "workspace").mkdir()
    return tmp_path.resolve() / "workspace"


def eventually(condition):
    for _ in range(3000):
        if condition():
            return True
        time.sleep(0.01)
    return False


def test_input_output_and_status(either_sandbox, folder):
    command = ["sh", "-c", r"cat; printf '\377' >&2; pwd; exit 7"]
    done = either_sandbox.run(command, folder, Grants(), seconds=60, stdin="héllo\n")
    assert (done.stdout, done.stderr) == ("héllo\n/workspace\n", "\ufffd")
    assert (done.status, done.timed_out) == (7, False)


def test_the_ceiling_holds_when_input_is_unread_and_output_is_closed(either_sandbox, folder):
    command = ["sh", "-c", "trap '' TERM; exec >&- 2>&-; sleep 120"]
    done = either_sandbox.run(command, folder, Grants(), seconds=0.2, stdin="x" * 2**20)
    assert (done.timed_out, done.status) == (True, 137)


@linux
def test_a_daemon_ends_with_its_command(either_sandbox, folder, is_held):
    done = either_sandbox.run([sys.executable, "-c", DAEMON, "0"], folder, Grants(), seconds=60)
    assert (done.status, done.timed_out) == (0, False)
    assert not is_held(folder / "held")


@linux
def test_stopping_ends_a_daemon_and_scores_nothing(either_sandbox, folder, is_held):
    def stop_when_ready():
        eventually((folder / "ready").exists)
        alive.append(is_held(folder / "held"))
        either_sandbox.stop.set()

    alive = []
    threading.Thread(target=stop_when_ready).start()
    with pytest.raises(InvalidCell, match="stopped"):
        either_sandbox.run([sys.executable, "-c", DAEMON, "120"], folder, Grants(), seconds=60)
    assert alive == [True]
    assert not is_held(folder / "held")


@linux
def test_a_daemon_ends_when_the_runner_is_killed(either_sandbox, folder, is_held):
    runner = f"""
import pathlib, sys
from barkup.study.workspaces.sandbox.bubblewrap import Grants, Sandbox
command = [sys.executable, "-c", {DAEMON!r}, "120"]
Sandbox({either_sandbox.enabled}).run(command, pathlib.Path({str(folder)!r}), Grants(), seconds=60)
"""
    with subprocess.Popen([sys.executable, "-c", runner]) as process:
        assert eventually((folder / "ready").exists)
        process.kill()
    assert eventually(lambda: not is_held(folder / "held"))


def test_a_flood_keeps_its_start_and_end(either_sandbox, folder):
    flood = "echo first; head -c 5000000 /dev/zero; echo last"
    out = either_sandbox.run(["sh", "-c", flood], folder, Grants(), seconds=60).stdout
    assert out.startswith("first") and out.endswith("last\n")
    assert f"[{5_000_011 - OUTPUT_BYTES:,} bytes left out]" in out
    assert len(out) < OUTPUT_BYTES + 100


@pytest.mark.parametrize("command", [["no-such-program"], ["echo", "a\0b"]])
def test_a_command_that_cannot_start_is_told_from_one_that_fails(either_sandbox, folder, command):
    with pytest.raises(NotStarted, match=f'Cannot start "{command[0]}"'):
        either_sandbox.run(command, folder, Grants(), seconds=60)
    assert either_sandbox.run(["sh", "-c", "exit 127"], folder, Grants(), seconds=60).status == 127


def test_a_sandbox_that_cannot_be_built_starts_nothing(sandbox, folder):
    grants = replace(Grants(), beside=[folder.with_name("absent")])
    with pytest.raises(NotStarted, match="absent"):
        sandbox.run(["true"], folder, grants, seconds=60)
