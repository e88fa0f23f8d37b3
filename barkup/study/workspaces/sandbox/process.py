"""Running one command under a time ceiling, with bounded output and no survivors."""

import os
import selectors
import signal
import socket
import subprocess
import sys
import threading
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

from barkup.study.design import InvalidCell
from barkup.text.wording import clip, plural, printable, quote

OUTPUT_BYTES = 2**20
GRACE_SECONDS = 5
_POLL_SECONDS = 0.1
_KEEPER = Path(__file__).resolve().with_name("keeper.py")


class NotStarted(InvalidCell):
    """The command never ran, so nothing can be held against it."""


@dataclass(frozen=True)
class Caps:
    """The most that a command and all that it starts may use together: the `[limits]` table."""

    memory_mb: int = 4096
    processes: int = 256
    file_mb: int = 1024

    def argument(self) -> str:
        """The caps in the form that `keeper` takes on its command line."""
        return f"{self.memory_mb * 2**20},{self.processes},{self.file_mb * 2**20}"


@dataclass(frozen=True)
class Finished:
    """How a command ended, and what it printed."""

    status: int
    timed_out: bool
    stdout: str
    stderr: str
    read_input: bool = True
    """Whether the command read all of its standard input."""
    caps_reached: Sequence[str] = ()


class _Capture:
    """Keeps the start and the end of a long stream, since a summary comes after any flood."""

    def __init__(self) -> None:
        self._kept = bytearray()
        self._dropped = 0

    def add(self, chunk: bytes) -> None:
        self._kept += chunk
        excess = max(0, len(self._kept) - OUTPUT_BYTES)
        del self._kept[OUTPUT_BYTES // 2 : OUTPUT_BYTES // 2 + excess]
        self._dropped += excess

    def text(self) -> str:
        gap = f"\n[{plural(self._dropped, 'byte')} left out]\n" if self._dropped else ""
        half = OUTPUT_BYTES // 2
        return (self._kept[:half] + gap.encode() + self._kept[half:]).decode(errors="replace")


def run(
    command: Sequence[str],
    *,
    folder: Path,
    variables: Mapping[str, str],
    seconds: float,
    stdin: str = "",
    wrapper: Sequence[str] = (),
    stop: threading.Event | None = None,
    caps: Caps | None = None,
) -> Finished:
    """Run `command` with exactly these variables, inside `wrapper` if there is one."""
    began = time.monotonic()
    stop = stop or threading.Event()
    lifeline, theirs = socket.socketpair()
    keeper = [*wrapper, sys.executable, "-I", "-S", str(_KEEPER), str(theirs.fileno())]
    words = [*keeper, caps.argument() if caps else "", *command]
    with lifeline, _pipe_of(stdin) as given:
        with theirs:
            try:
                process = _start(words, folder, variables, given, theirs.fileno())
            except (OSError, ValueError) as error:
                raise NotStarted(f"Cannot start {quote(command[0])}: {error}") from error
        with process:
            stdout, stderr, timed_out = _supervise(process, lifeline, began + seconds, stop)
        said = lifeline.recv(1024).decode().split()
        read_input = not given.read(1)
    if timed_out and stop.is_set():
        raise InvalidCell(f"The run was stopped while {quote(command[0])} was at work.")
    if not said:
        cause = clip(stderr.strip(), 300) or "its time was up first"
        raise NotStarted(f"Cannot start {quote(command[0])}: {printable(cause)}")
    reached = [word for word in said if word != "started"]
    if caps and process.returncode == 128 + signal.SIGXFSZ:
        reached.append("file size")
    return Finished(process.returncode, timed_out, stdout, stderr, read_input, reached)


def _start(
    command: Sequence[str],
    folder: Path,
    variables: Mapping[str, str],
    stdin: BinaryIO,
    lifeline: int,
) -> "subprocess.Popen[bytes]":
    return subprocess.Popen(
        command,
        cwd=folder,
        env=variables,
        stdin=stdin,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        pass_fds=[lifeline],
        start_new_session=True,
    )


def _pipe_of(text: str) -> BinaryIO:
    """A pipe from which the text can be read. A thread fills it, so no length blocks the caller."""
    given, giving = os.pipe()
    threading.Thread(target=_feed, args=(giving, text), daemon=True).start()
    return os.fdopen(given, "rb", buffering=0)


def _feed(pipe: int, text: str) -> None:
    with suppress(BrokenPipeError), os.fdopen(pipe, "wb") as stream:
        stream.write(text.encode(errors="replace"))


def _supervise(
    process: "subprocess.Popen[bytes]",
    lifeline: socket.socket,
    deadline: float,
    stop: threading.Event,
) -> tuple[str, str, bool]:
    """Wait for a process. Return its output, its errors, and whether its time ran out."""
    stdout, stderr = _Capture(), _Capture()
    with selectors.DefaultSelector() as streams:
        for stream, capture in ((process.stdout, stdout), (process.stderr, stderr)):
            assert stream is not None
            streams.register(stream, selectors.EVENT_READ, capture)
        try:
            in_time = _drain(streams, deadline, stop)
        finally:
            with suppress(OSError):
                lifeline.shutdown(socket.SHUT_WR)
            if not _drain(streams, time.monotonic() + GRACE_SECONDS):
                process.kill()
    return stdout.text(), stderr.text(), not in_time


def _drain(
    streams: selectors.BaseSelector, deadline: float, stop: threading.Event | None = None
) -> bool:
    """Read the streams, and say whether all ended in time.

    The keeper holds them open to the last.
    """
    while streams.get_map():
        left = deadline - time.monotonic()
        if left <= 0 or (stop and stop.is_set()):
            return False
        for key, _ in streams.select(min(left, _POLL_SECONDS)):
            if chunk := os.read(key.fd, 2**16):
                key.data.add(chunk)
            else:
                streams.unregister(key.fileobj)
    return True
