"""The files in which `barkup edit` keeps a session, a proposal or a transcript."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import Any

import typer

from barkup.cli import inputs
from barkup.document.document import Document
from barkup.editing import loop
from barkup.editing.messages import Answer, Message
from barkup.editing.session import Session
from barkup.editing.session.proposal import FreshProposal, Proposal, are_unrelated
from barkup.editing.settings import Settings
from barkup.errors import BarkupError
from barkup.patch.policy import Policy
from barkup.saving import save
from barkup.text.encoding import decode
from barkup.text.jsontext import parse_json, write_json

TRANSCRIPT_VERSION = 1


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
    if policy.locked:
        # The new locks replace the old ones, so an old one whose node is gone must not fail.
        session.configure(replace(session.policy, locked=()))
    if not document.grammar.to_dict() and session.document.grammar.to_dict():
        raise BarkupError(f"{path}: The session has a grammar. Give --grammar again.")
    if are_unrelated(session.document, document):
        raise BarkupError(f"{path}: This session is about another document. Use a new file.")
    session.update(document)
    session.configure(replace(session.policy, **_given_guards(policy)))
    return session


def _given_guards(policy: Policy) -> dict[str, Any]:
    """Give the fields of a policy that differ from the default, which flags must have set."""
    values = {each.name: getattr(policy, each.name) for each in fields(Policy)}
    return {name: value for name, value in values.items() if value != getattr(Policy(), name)}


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


def read_proposal(path: str) -> Proposal:
    data = inputs.read_input(path)
    try:
        proposal = Proposal.from_dict(parse_json(decode(data)))
    except BarkupError as error:
        raise BarkupError(f"{path}: {error}") from None
    if proposal.status != "applied":
        raise BarkupError(f'{path}: The proposal has no edit. Its status is "{proposal.status}".')
    return proposal


def save_proposal(path: str, proposal: Proposal) -> None:
    save(path, (write_json(proposal.to_dict()) + "\n").encode())


def save_transcript(path: str, proposal: Proposal) -> None:
    """Save a request's messages.

    After a rejected reply, add what `barkup seed` needs for a case.
    """
    assert isinstance(proposal, FreshProposal), "A transcript is of this run's request."
    transcript = proposal.edit.to_dict()
    if any(turn.issues for turn in proposal.edit.turns):
        from barkup.seeding.replay import record

        transcript |= record(proposal.request, proposal.seen.ids)
    _write_transcript(path, transcript)


@dataclass
class Recording:
    """A model that saves the transcript so far to `path` when its provider fails midway."""

    client: Callable[[list[Message]], Answer]
    path: str | None
    takes_schema = True

    def __call__(self, messages: list[Message]) -> Answer:
        try:
            return self.client(messages)
        except BarkupError as error:
            if self.path is not None:
                failure = {"status": "failed", "error": str(error), "transcript": messages}
                _write_transcript(self.path, failure)
            raise


def _write_transcript(path: str, transcript: dict[str, Any]) -> None:
    save(path, (write_json({"version": TRANSCRIPT_VERSION} | transcript, 2) + "\n").encode())
