"""Saving when the pipe is closed, the process is ended, or the system allows little."""

import errno
import json
import os
import signal
import subprocess
import sys
import threading

import pytest

from barkup import BarkupError
from barkup.saving import locked, save

PAGE = '<page><p id="a">One</p><p id="b">Two</p></page>'
EDITED = '<page><p id="b">Two</p></page>'
REPLY = 'Here it is:\n```json\n[{"op": "remove", "id": "a"}]\n```'  # gives a note on standard error
APPLY = ["apply", "page.xml", "reply.txt"]
NO_FCNTL = "sys.modules['fcntl'] = None; del os.fchown, os.chown, os.listxattr"


@pytest.fixture
def page(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "reply.txt").write_text(REPLY)
    (tmp_path / "page.xml").write_text(PAGE)
    return tmp_path / "page.xml"


def started(*arguments, before="pass", **options):
    code = f"import os, sys; {before}; from barkup.cli import main; main()"
    return subprocess.Popen([sys.executable, "-c", code, *arguments], **options)


def names_beside(page):
    return {path.name for path in page.parent.iterdir()} - {"page.xml", "reply.txt"}


@pytest.mark.parametrize(
    ("flags", "code", "text"),
    [(["--in-place", "--json"], 0, EDITED), (["--in-place"], 0, EDITED), ([], 2, PAGE)],
)
@pytest.mark.parametrize("closed", ["pipe", "descriptors"])
def test_unread_output_is_never_a_rejection(page, closed, flags, code, text):
    reader, writer = os.pipe()
    os.close(reader)
    close = (lambda: os.closerange(1, 3)) if closed == "descriptors" else None
    process = started(*APPLY, *flags, stdout=writer, stderr=writer, preexec_fn=close)
    os.close(writer)
    assert (process.wait(), page.read_text()) == (code, text)


def test_a_bug_is_no_rejection(run, monkeypatch):
    monkeypatch.setattr("barkup.cli.inputs.grammar_named", lambda name: 1 / 0)
    done = run("check", "brochure.json")
    assert done.code == 2
    assert "ZeroDivisionError" in done.err


@pytest.mark.parametrize("flags", [["--in-place"], ["-o", "page.xml"]])
def test_a_read_only_file_is_left_alone(run, page, flags):
    page.chmod(0o444)
    done = run(*APPLY, *flags)
    assert (done.code, page.read_text()) == (2, PAGE)
    assert "page.xml: it is read-only" in done.err
    assert run(*APPLY, *flags, "--dry-run").code == 0


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGHUP])
def test_a_signal_in_mid_save_leaves_no_temporary_file(page, number):
    # Under nohup, the test's own processes would inherit an ignored SIGHUP.
    ended_while_writing = f"import signal; signal.signal({number:d}, signal.SIG_DFL); "
    ended_while_writing += f"os.fsync = lambda _: os.kill(os.getpid(), {number:d})"
    assert started(*APPLY, "--in-place", before=ended_while_writing).wait() == -number
    assert (page.read_text(), names_beside(page)) == (PAGE, set())


def test_saving_works_on_any_thread_and_gives_the_signals_back(page):
    save(page, b"main")
    assert signal.getsignal(signal.SIGTERM) is signal.SIG_DFL
    (worker := threading.Thread(target=save, args=(page, b"worker"))).start()
    worker.join()
    assert page.read_text() == "worker"


@pytest.mark.parametrize("number", [errno.EINVAL, errno.EPERM, errno.ENOTSUP])
def test_an_owner_or_attribute_that_cannot_be_kept_does_not_stop_it(page, monkeypatch, number):
    def refuse(*_):
        raise OSError(number, os.strerror(number))

    for name in ("chown", "listxattr"):
        monkeypatch.setattr(os, name, refuse, raising=False)
    page.chmod(0o640)
    save(page, b"new")
    assert (page.read_text(), page.stat().st_mode & 0o777) == ("new", 0o640)


def test_writers_take_turns_without_fcntl_and_leave_nothing(page):
    def writer(name):
        patch = json.dumps([{"op": "insert", "node": {"type": name}, "after": "a"}])
        pipes = dict.fromkeys(("stdin", "stderr"), subprocess.PIPE)
        slow = "import time; os.fsync = lambda _: time.sleep(0.2)"
        process = started(*APPLY[:2], "-", "--in-place", before=f"{NO_FCNTL}; {slow}", **pipes)
        process.stdin.write(patch.encode())
        return process

    writers = [writer(name) for name in "xyz"]
    for process in writers:
        process.stdin.close()
    assert [(process.stderr.read(), process.wait()) for process in writers] == [(b"", 0)] * 3
    assert all(f"<{name}" in page.read_text() for name in "xyz")
    assert not names_beside(page)


def test_a_missing_file_or_folder_is_named(page):
    with pytest.raises(BarkupError, match=r"Cannot read absent\.xml"), locked("absent.xml"):
        pass
    with pytest.raises(BarkupError, match="a folder that exists"):
        save("absent/page.xml", b"")
