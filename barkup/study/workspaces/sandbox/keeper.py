"""Run as `keeper.py FD CAPS COMMAND...`: start the command, and leave no descendant of it alive.

FD is a socket to barkup, called the lifeline. The first line sent on it says that the command
started, and each later one names a cap that it reached. When barkup closes it, or dies, the time is
up. CAPS is empty, or `MEMORY,PROCESSES,FILE` with sizes in bytes.

The keeper is a process of its own because only a subreaper inherits the orphans that left their
session, and that role belongs to a whole process.
"""

import ctypes
import os
import resource
import shutil
import signal
import subprocess
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path

PR_SET_DUMPABLE = 4
PR_SET_CHILD_SUBREAPER = 36
WATCH_SECONDS = 0.05
THREADS_A_PROCESS = 8


def main(lifeline: int, caps: list[int], command: list[str]) -> int:
    if sys.platform == "linux":
        with suppress(OSError):  # If memory runs out, the kernel should end this and not the run.
            Path("/proc/self/oom_score_adj").write_text("1000")
        prctl = ctypes.CDLL(None).prctl
        prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
        prctl(PR_SET_DUMPABLE, 0, 0, 0, 0)
    # Only the first process of a sandbox sees nothing but the command's processes in /proc.
    if caps and os.getpid() == 1:
        _cap(lifeline, *caps)
    try:
        child = subprocess.Popen(command, start_new_session=True)
    except OSError as error:
        print(error.strerror, file=sys.stderr)
        return 127
    with suppress(OSError):
        os.write(lifeline, b"started\n")
    threading.Thread(target=_watch, args=(lifeline, child.pid), daemon=True).start()
    status = _wait(child.pid)
    _kill(-child.pid)
    _end_orphans()
    return status if status >= 0 else 128 - status


def _cap(lifeline: int, memory: int, processes: int, file: int) -> None:
    threads = THREADS_A_PROCESS * processes
    for kind, most in ((resource.RLIMIT_FSIZE, file), (resource.RLIMIT_NPROC, threads)):
        with suppress(ValueError):  # The machine's own limit is lower still.
            resource.setrlimit(kind, (most, most))
    threading.Thread(target=_enforce, args=(lifeline, memory, processes), daemon=True).start()


def _enforce(lifeline: int, memory: int, processes: int) -> None:
    """Watch the command's memory and number of processes, and kill what passes a cap.

    The kernel's own limits will not do. Root is exempt from the limit on processes. The limit on
    memory is for each process, and counts the address space that Java and Node only reserve.
    """
    reached = set()
    while True:
        time.sleep(WATCH_SECONDS)
        sizes = _resident_sizes()
        in_files = sum(shutil.disk_usage(folder).used for folder in ("/tmp", "/dev"))
        if len(sizes) > processes:
            cap, victim = "processes", -1
        elif sizes and sum(sizes.values()) + in_files > memory:
            cap, victim = "memory", max(sizes, key=sizes.__getitem__)
        else:
            continue
        if cap not in reached:
            reached.add(cap)
            with suppress(OSError):
                os.write(lifeline, f"{cap}\n".encode())
        _kill(victim)


def _resident_sizes() -> dict[int, int]:
    sizes = {}
    for process in Path("/proc").glob("[0-9]*"):
        with suppress(OSError, IndexError):
            pages = int((process / "statm").read_bytes().split()[1])
            sizes[int(process.name)] = pages * resource.getpagesize()
    sizes.pop(os.getpid(), None)
    return sizes


def _watch(lifeline: int, child: int) -> None:
    """Kill the child when barkup closes the lifeline."""
    with suppress(OSError):
        os.read(lifeline, 1)
    _kill(child)


def _wait(child: int) -> int:
    """Wait for the child's exit status. Orphans that end meanwhile are reaped, as init would."""
    while True:
        pid, status = os.wait()
        if pid == child:
            return os.waitstatus_to_exitcode(status)


def _end_orphans() -> None:
    """Kill all descendants. The children of a killed process become ours, so this repeats."""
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
    given_caps = [int(number) for number in sys.argv[2].split(",") if number]
    os._exit(main(int(sys.argv[1]), given_caps, sys.argv[3:]))
