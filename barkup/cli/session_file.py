"""The files in which `barkup edit` keeps a conversation or a proposal."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import fields, replace
from pathlib import Path

import typer

from barkup.cli import inputs
from barkup.document.document import Document
from barkup.editing import loop
from barkup.editing.session import Session
from barkup.editing.session.proposal import Proposal, are_unrelated
from barkup.editing.settings import Settings
from barkup.errors import BarkupError
from barkup.formats.files import decode
from barkup.patch.policy import Policy
from barkup.saving import save
from barkup.text.jsontext import parse_json, write_json


def resumed(
    path: str | None,
    document: Document,
    model: loop.Caller | None,
    policy: Policy,
    settings: Settings,
) -> Session | None:
    """Open a stored session on the document as it is now. A guard stays until it is given anew."""
    if path is None or not Path(path).exists() or not (data := inputs.read_input(path)).strip():
        return None
    try:
        session = Session.from_dict(
            parse_json(decode(data)),
            model,
            validators=policy.validators,
            settings=settings,
            grammar=document.grammar if document.grammar.to_dict() else None,
        )
    except BarkupError as error:
        raise BarkupError(f"{path}: {error}") from None
    names = [each.name for each in fields(Policy)]
    given = {
        key: getattr(policy, key) for key in names if getattr(policy, key) != getattr(Policy(), key)
    }
    if policy.locked:
        session.configure(replace(session.policy, locked=()))
    if not document.grammar.to_dict() and session.document.grammar.to_dict():
        raise BarkupError(f"{path}: The session has a grammar. Give --grammar again.")
    if are_unrelated(session.document, document):
        raise BarkupError(f"{path}: This session is about another document. Use a new file.")
    session.update(document)
    session.configure(replace(session.policy, **given))
    return session


def read_proposal(path: str) -> Proposal:
    data = inputs.read_input(path)
    try:
        proposal = Proposal.from_dict(parse_json(decode(data)))
    except BarkupError as error:
        raise BarkupError(f"{path}: {error}") from None
    if proposal.status != "applied":
        raise BarkupError(f'{path}: The proposal has no edit. Its status is "{proposal.status}".')
    return proposal


@contextmanager
def keeping(path: str | None, session: Session) -> Iterator[None]:
    """Save the session after the document, and also after a question or a rejection."""
    data = write_json(session.to_dict()).encode() + b"\n" if path else b""
    try:
        yield
    except typer.Exit:
        if path:
            save(path, data)
        raise
    if path:
        save(path, data)
