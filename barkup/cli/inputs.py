"""Reads what a command's arguments name: files, grammars, documents and policies."""

import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, redirect_stdout
from importlib import import_module
from pathlib import Path
from typing import Any

from barkup import limits
from barkup.document.document import Document
from barkup.document.effects import Change
from barkup.document.issues import DocumentError
from barkup.errors import BarkupError
from barkup.formats import Grammar, loads
from barkup.formats.files import read_bytes
from barkup.formats.registry import read_named
from barkup.patch.policy import Policy, Validator
from barkup.text.wording import quote

STDIN = "-"
_SAME_IN_POLICY = ("max_removals", "tolerate_existing", "allow_scripts", "track", "track_date")


def read_input(path: str) -> bytes:
    if path != STDIN:
        return read_bytes(path)
    data = sys.stdin.buffer.read(limits.DOCUMENT_BYTES + 1)
    if len(data) > limits.DOCUMENT_BYTES:
        raise BarkupError(
            f"The input is larger than the limit of {limits.DOCUMENT_BYTES >> 20} MB."
        )
    return data


def one_from_stdin(*paths: str | None) -> None:
    if paths.count(STDIN) > 1:
        raise BarkupError("Only one file can come from standard input.")


def grammar_named(name: str | None) -> Grammar | None:
    return None if name is None else Grammar.load(name)


def read_document(path: str, grammar: Grammar | None, format: str | None) -> Document:
    return read_named(read_input(path), path, grammar, format)


def read_document_to_edit(path: str, grammar: Grammar | None, format: str | None) -> Document:
    """Read a document. A file with a syntax error opens as text, for an edit that mends it."""
    content = read_input(path)
    try:
        return read_named(content, path, grammar, format)
    except DocumentError:
        # Imported only for a broken file, so that `barkup apply` stays quick to start.
        from barkup.formats.broken import read_to_edit

        return read_to_edit(content, path, grammar, format)


def read_base(path: str | None, document: Document) -> Document | None:
    """Read the `--base` file. A fault in it is the caller's, so it is an error and not an issue."""
    if path is None:
        return None
    try:
        return loads(read_input(path), document.grammar, format=document.format)
    except DocumentError as error:
        raise BarkupError(f"The base {path} cannot be read. {error}") from None


def policy_from(flags: Mapping[str, Any]) -> Policy:
    """Make the policy from the flags of a command that declares every guard."""
    return Policy(
        within=flags["within"] or (),
        locked=flags["lock"] or (),
        validators=[_validator(name) for name in flags["validator"] or ()],
        # A flag that is not given leaves the default, which is on for a model's reply.
        refuse_elisions=flags["refuse_elisions"] or None,
        refuse_losses=flags["refuse_losses"] or None,
        **{name: flags[name] for name in _SAME_IN_POLICY},
    )


def _validator(name: str) -> Validator:
    """Import a validator. It must not print into our output, nor its crash pass for a rejection."""
    module, _, attribute = name.partition(":")
    if not module or not attribute:
        raise BarkupError(f"A validator is named as MODULE:FUNCTION, not {quote(name)}.")
    if str(Path.cwd()) not in sys.path:
        sys.path.append(str(Path.cwd()))
    with _contained(f"There is no validator {quote(name)}"):
        function = getattr(import_module(module), attribute)
    if not callable(function):
        raise BarkupError(f"The validator {quote(name)} is not a function.")

    def validator(document: Document, changes: Sequence[Change]) -> Any:
        with _contained(f"The validator {quote(name)} failed"):
            found = function(document, changes)
            return list(found) if isinstance(found, Iterator) else found

    return validator


@contextmanager
def _contained(failure: str) -> Iterator[None]:
    try:
        with redirect_stdout(sys.stderr):
            yield
    except Exception as error:
        raise BarkupError(f"{failure} ({type(error).__name__}: {error}).") from None
