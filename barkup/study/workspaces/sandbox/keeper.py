"""Run as `keeper.py FD COMMAND...`: start the command, and leave none of its descendants alive.

FD is a socket to barkup. One byte sent on it says that the command started. When barkup closes
it, or dies, the time is up. This is a process of its own because only a subreaper inherits the
orphans that left their session, and that role belongs to a whole process.
"""

import ctypes
import os
import signal
import subprocess
import sys
import threading
from contextlib import suppress
from pathlib import Path

PR_SET_DUMPABLE = 4
PR_SET_CHILD_SUBREAPER = 36


def main(lifeline: int, command: list[str]) -> int:
    if sys.platform == "linux":
        with suppress(OSError):  # If memory runs out, the kernel should end this and not the run.
            Path("/proc/self/oom_score_adj").write_text("1000")
        prctl = ctypes.CDLL(None).prctl
        prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
        prctl(PR_SET_DUMPABLE, 0, 0, 0, 0)
    try:
        child = subprocess.Popen(command, start_new_session=True)
    except OSError as error:
        print(error.strerror, file=sys.stderr)
        return 127
    with suppress(OSError):
        os.write(lifeline, b"!")
    threading.Thread(target=_watch, args=(lifeline, child.pid), daemon=True).start()
    status = _wait(child.pid)
    _kill(-child.pid)
    _end_orphans()
    return status if status >= 0 else 128 - status


def _watch(lifeline: int, child: int) -> None:
    with suppress(OSError):
        os.read(lifeline, 1)
    _kill(child)


def _wait(child: int) -> int:
    """The child's exit status. Orphans that end meanwhile are reaped, as init would."""
    while True:
        pid, status = os.wait()
        if pid == child:
            return os.waitstatus_to_exitcode(status)


def _end_orphans() -> None:
    """Each generation that is killed hands us the next."""
    while orphans := _children():
        for orphan in orphans:
            _kill(orphan)
        for orphan in orphans:
            os.waitpid(orphan, 0)


def _children() -> list[int]:
    children = []
    for process in Path("/proc").glob("[0-9]*"):
        with suppress(OSError, IndexError):
            parent = (process / "stat").read_bytes().rpartition(b")")[2].split()[1]
            if int(parent) == os.getpid():
                children.append(int(process.name))
    return children


def _kill(pid: int) -> None:
    with suppress(ProcessLookupError, PermissionError):
        os.kill(pid, signal.SIGKILL)


if __name__ == "__main__":
    os._exit(main(int(sys.argv[1]), sys.argv[2:]))
