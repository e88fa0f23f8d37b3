"""Writes results to standard output, and everything else to standard error."""

import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import NoReturn, TextIO

import typer

from barkup.document.issues import DocumentError, Issue
from barkup.text.jsontext import write_json
from barkup.text.wording import plural, printable, quote


def write_out(text: str) -> None:
    """Write a result as UTF-8.

    A program gets the text exactly; a terminal gets no control codes.
    """
    if sys.stdout.isatty():
        text = printable(text.replace("\r\n", "\n"))
    write_bytes(text.encode("utf-8", "backslashreplace"))


def write_bytes(data: bytes) -> None:
    # With -u the buffer is raw, and one write may take only part.
    rest = memoryview(data)
    try:
        sys.stdout.flush()
        while rest:
            rest = rest[sys.stdout.buffer.write(rest) :]
        sys.stdout.buffer.flush()
    except OSError:
        _discard(sys.stdout)
        raise


def show(*lines: str) -> None:
    write_out("".join(f"{printable(line)}\n" for line in lines))


def show_json(value: object, indent: int | None = None) -> None:
    """Print JSON in ASCII, so that no reader of lines finds a line end inside a string."""
    write_out(write_json(value, indent, ascii_only=True) + "\n")


def tell(text: str) -> None:
    _write_error(printable(text))


def takes_colour(stream: TextIO) -> bool:
    return stream.isatty() and not os.environ.get("NO_COLOR")


def note_old_faults(issues: tuple[Issue, ...]) -> None:
    if issues:
        tell(
            f"note: The document had {_counted(issues).lower()} before the edit."
            " To accept a patch that adds none, pass --tolerate-existing."
        )


def tell_issues(issues: Iterable[Issue], source: str, level: str = "error") -> None:
    for issue in issues:
        names = dict.fromkeys((issue.code, issue.reason))
        kind = issue.reason if level == "warning" else "/".join(names)
        heading = _styled(f"{level}[{kind}]", "red" if level == "error" else "yellow")
        _write_error(f"{heading}: {_line(issue.message)}")
        tell(f"  --> {_line(source)}: {_line(issue.path)}")
        facts = {
            "node": issue.node_id and quote(issue.node_id),
            "line": None if issue.line is None else str(issue.line),
            "cause": None if issue.caused_by is None else f"operation {issue.caused_by}",
            "hint": issue.hint,
        }
        for name, fact in facts.items():
            if fact:
                tell(f"   = {name}: {_line(fact)}")


def reject(issues: tuple[Issue, ...], source: str, *, as_json: bool, ending: str = "") -> NoReturn:
    if as_json:
        show_json({"ok": False, "issues": [issue.to_dict() for issue in issues]})
    else:
        tell_issues(issues, source)
        tell(f"{_counted(issues)}. {ending}".rstrip())
    raise typer.Exit(1)


@contextmanager
def rejecting(source: str, *, as_json: bool = False) -> Iterator[None]:
    """Turn a document that cannot be read or shown into issues and exit code 1."""
    try:
        yield
    except DocumentError as error:
        reject(error.issues, source, as_json=as_json)


def _write_error(line: str) -> None:
    """Write a message. If nobody reads it any more, the work and its exit code stay the same."""
    try:
        print(line, file=sys.stderr, flush=True)
    except OSError:
        _discard(sys.stderr)


def _discard(stream: TextIO) -> None:
    """Point a broken stream at nothing, or Python would fail on its buffer and exit with 120."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


def _counted(issues: tuple[Issue, ...]) -> str:
    capped = issues[-1].code == "too-many-issues"
    return "Too many issues" if capped else plural(len(issues), "issue")


def _line(text: str) -> str:
    """Keep text on one line, so that a line feed in a node's name cannot fake a line of ours."""
    return printable(text).replace("\n", "\\n")


def _styled(text: str, colour: str) -> str:
    if not takes_colour(sys.stderr):
        return printable(text)
    return typer.style(printable(text), fg=colour, bold=True)
