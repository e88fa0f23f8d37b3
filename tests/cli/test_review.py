import os
import pty

import pytest

APPLY = ("apply", "install-pump.dita", "pump-reply.txt")


@pytest.mark.parametrize(("no_color", "coloured"), [("", True), ("1", False)])
def test_a_terminal_gets_colour_unless_it_wants_none(start, monkeypatch, no_color, coloured):
    monkeypatch.setenv("NO_COLOR", no_color)
    ours, theirs = pty.openpty()
    start(*APPLY, "--dry-run", stdout=theirs).communicate()
    shown = os.read(ours, 10_000)
    os.close(ours)
    os.close(theirs)
    assert b"Check for leaks." in shown
    assert (b"\x1b[32" in shown, b"\x1b" in shown) == (coloured, coloured)


def test_the_page_is_written_with_or_without_the_document(run, folder):
    before = (folder / APPLY[1]).read_bytes()
    assert "\x1b" not in run(*APPLY, "--in-place", "--dry-run", "--html", "a.html").out
    assert (folder / APPLY[1]).read_bytes() == before
    assert run(*APPLY, "--in-place", "--html", "b.html").code == 0
    assert (folder / APPLY[1]).read_bytes() != before
    assert "<ins>Check for leaks.</ins>" in (folder / "a.html").read_text()
    assert (folder / "a.html").read_text() == (folder / "b.html").read_text()


@pytest.mark.parametrize("page", [*APPLY[1:], "out.dita", "-", "nowhere/a.html"])
def test_the_page_replaces_no_other_file_of_the_command(run, folder, page):
    before = {path: path.read_bytes() for path in folder.iterdir()}
    assert run(*APPLY, "-o", "out.dita", "--html", page).code == 2
    assert {path: path.read_bytes() for path in folder.iterdir()} == before


def test_a_loss_can_be_refused_and_then_there_is_no_page(run, folder):
    command, patch = (
        ("apply", APPLY[1], "-", "--html", "a.html"),
        '[{"op": "replace-node", "id": "outcome", "with": "<result><p>Done.</p></result>"}]',
    )
    refused = run(*command, stdin=patch)
    assert run(*command, "--strict", "--refuse-losses", stdin=patch).code == 1
    assert (refused.code, "lost-content" in refused.err) == (1, True)
    assert not (folder / "a.html").exists()
    assert run(*command, "--strict", stdin=patch).code == 0
    assert "Warning:" in (folder / "a.html").read_text()
