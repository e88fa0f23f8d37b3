"""Helpers for a grader written in Python. barkup puts this file beside it: `import barkup_grader`.

The subject's code runs only in child processes. They never learn the word that signs a result,
so they cannot pass a check by printing a line or by exiting early.
"""

import ctypes
import json
import os
import signal
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, Any

__all__ = ["Inconclusive", "Skipped", "call", "check", "erase_grader", "number", "serve"]

_PR_SET_DUMPABLE = 4
_MOST_BYTES = 2**20
_CALLER = """
import json, runpy, sys, traceback

def call(result, file, function, *arguments):
    names = runpy.run_path(file, run_name="solution")
    if function not in names:
        sys.exit(f"NameError: {file} does not define {function}")
    value = json.dumps(names[function](*arguments))
    with open(result, "w") as out:
        out.write(value)

grader, *request = json.load(sys.stdin)
try:
    call(*request)
except Exception as error:
    frames = error.__traceback__
    while frames and frames.tb_frame.f_code.co_filename.startswith(("<string>", "<frozen", grader)):
        frames = frames.tb_next
    traceback.print_exception(type(error), error, frames)
    sys.exit(1)
"""


class Skipped(Exception):
    """Raise inside a check that does not apply."""


class Inconclusive(Exception):
    """Raise inside a check that could not find out."""


@contextmanager
def check(name: str) -> Iterator[None]:
    """Report `name` as passed, unless the block raises."""
    status, detail = "pass", ""
    try:
        yield
    except (Skipped, Inconclusive) as error:
        status, detail = type(error).__name__.lower(), str(error)
    except AssertionError as error:
        status, detail = "fail", str(error) or "AssertionError"
    except Exception as error:
        status, detail = "fail", f"{type(error).__name__}: {error}"
    print(f"\n{_word} {status} {name} {json.dumps(detail[-10_000:])}", flush=True)


def number(name: str, value: float) -> None:
    """Report a number of the grader's own, such as a count of warnings. It decides no outcome."""
    if name.split() != [name]:
        raise ValueError(f"The name of a number must be one word, not {name!r}.")
    print(f"\n{_word} number {name} {float(value)}", flush=True)


def call(file: str, function: str, *arguments: object, seconds: float = 20) -> Any:
    """Call a function of a Python file in a child process. Arguments and result travel as JSON."""
    with tempfile.NamedTemporaryFile() as result, tempfile.TemporaryFile() as errors:
        request = json.dumps(
            [str(Path(__file__).parent), result.name, file, function, *arguments]
        ).encode()
        with _child([sys.executable, "-c", _CALLER], errors) as process:
            try:
                process.communicate(request, timeout=seconds)
            except subprocess.TimeoutExpired:
                raise TimeoutError(f"{function} did not return in {seconds:g} seconds") from None
        try:
            return json.loads(result.read(_MOST_BYTES))
        except ValueError:
            early = f"{file} exited with status {process.returncode} before {function} returned"
            raise AssertionError(_tail(errors) or early) from None


@contextmanager
def serve(*command: str, seconds: float = 20) -> Iterator[int]:
    """Start a service that listens on `$PORT` of the loopback, and give that port."""
    with socket.create_server(("127.0.0.1", 0)) as spare:
        port = spare.getsockname()[1]
    deadline = time.monotonic() + seconds
    with tempfile.TemporaryFile() as errors, _child(command, errors, PORT=str(port)) as process:
        while not _listening(port):
            if process.poll() is not None or time.monotonic() > deadline:
                raise AssertionError(f"The service did not start. {_tail(errors)}".strip())
            time.sleep(0.02)
        yield port


def erase_grader(*keep: str) -> None:
    """Delete this cell's copy of the grader's files, so that the code under test finds none."""
    if copy := os.environ.pop("BARKUP_GRADER", None):
        for path in list(Path(copy).rglob("*")):
            if path.is_file() and path.relative_to(copy).as_posix() not in keep:
                path.unlink()


@contextmanager
def _child(command: Any, errors: IO[bytes], **variables: str) -> Iterator[Any]:
    with subprocess.Popen(
        command,
        env=os.environ | variables,
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=errors,
        start_new_session=True,
    ) as process:
        try:
            yield process
        finally:
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(process.pid, signal.SIGKILL)


def _listening(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def _tail(stream: IO[bytes]) -> str:
    stream.seek(max(0, stream.seek(0, os.SEEK_END) - 10_000))
    return stream.read().decode(errors="replace").strip()


def _take_word() -> str:
    """Read the signing word, and put it where no other process of this user can look."""
    if "BARKUP_GRADER" not in os.environ:
        return "check:"
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(_PR_SET_DUMPABLE, 0, 0, 0, 0)
    return input()


_word = _take_word()
