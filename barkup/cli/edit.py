"""`barkup edit`: asks a model for an edit, and corrects it until its patch applies."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import StrEnum
from typing import Annotated, Literal

import typer

from barkup.cli import inputs, options
from barkup.cli.delivery import Delivery
from barkup.cli.output import note_old_faults, rejecting, tell
from barkup.cli.session_file import keeping, resumed
from barkup.editing import loop
from barkup.editing.messages import Answer, Message
from barkup.editing.session import Session
from barkup.editing.session.proposal import FreshProposal, Proposal
from barkup.editing.settings import Settings
from barkup.errors import BarkupError
from barkup.formats import loads
from barkup.formats.registry import read_named
from barkup.saving import check_writable, same_file, save
from barkup.text.jsontext import write_json
from barkup.text.wording import plural

app = typer.Typer()
_DEFAULTS = Settings()


class Edits(StrEnum):
    quoted = "quoted"
    anchored = "anchored"


_EDITS: dict[str, Literal["quoted", "anchored"]] = {"quoted": "quoted", "anchored": "anchored"}


class Structured(StrEnum):
    auto = "auto"
    output = "output"
    tool = "tool"
    off = "off"


_STRUCTURED: dict[str, bool | Literal["output", "tool"]] = {
    "auto": True,
    "output": "output",
    "tool": "tool",
    "off": False,
}


@app.command()
def edit(
    context: typer.Context,
    doc: options.DocumentPath,
    request: Annotated[str, typer.Argument(metavar="REQUEST", help="What to change, in words.")],
    model: Annotated[str, typer.Option(metavar="PROVIDER:NAME", help="The model to ask.")],
    base_url: options.BaseUrl = None,
    grammar: options.GrammarName = None,
    format: options.FormatName = None,
    focus: options.Focus = None,
    each: Annotated[
        list[str] | None,
        typer.Option(metavar="ID", help="Make one edit for this node. Repeatable; all or none."),
    ] = None,
    rounds: Annotated[int, typer.Option(min=1, metavar="N", help="Calls for each edit.")] = 3,
    feedback: Annotated[
        str, typer.Option(metavar="STYLE", help="structured, codes, bare, reasons or hinted.")
    ] = str(_DEFAULTS.feedback),
    temperature: Annotated[
        str | None,
        typer.Option(metavar="NUMBER|none", help="By default none, or 0 for ollama: and local:."),
    ] = None,
    max_tokens: Annotated[
        int | None, typer.Option(min=1, metavar="N", help="The longest reply, thinking included.")
    ] = None,
    reasoning_effort: Annotated[
        str | None, typer.Option(metavar="LEVEL", help="none, low, medium, high and so on.")
    ] = None,
    timeout: options.Timeout = 300,
    retries: options.Retries = 4,
    transcript: Annotated[
        str | None, typer.Option(metavar="FILE", help="Save the messages, issues and usage.")
    ] = None,
    output: options.Output = None,
    in_place: options.InPlace = False,
    dry_run: options.DryRun = False,
    as_json: options.AsJson = False,
    within: options.Within = None,
    lock: options.Lock = None,
    max_removals: options.MaxRemovals = None,
    validator: options.Validators = None,
    tolerate_existing: options.TolerateExisting = False,
    allow_scripts: options.AllowScripts = False,
    refuse_elisions: options.RefuseElisions = False,
    refuse_losses: options.RefuseLosses = False,
    base: options.Base = None,
    html: options.Html = None,
    instructions: Annotated[
        str | None, typer.Option(metavar="TEXT", help="Standing rules, such as a house style.")
    ] = None,
    session_file: Annotated[
        str | None,
        typer.Option(
            "--session", metavar="FILE", help="Keep the conversation here, for follow-ups."
        ),
    ] = None,
    budget: Annotated[
        int, typer.Option(metavar="N", help="The most characters of the document in one view.")
    ] = _DEFAULTS.budget,
    edits: Annotated[
        Edits | None,
        typer.Option(
            case_sensitive=False, help="Ask for quotes or for ids. By default, as suits DOC."
        ),
    ] = None,
    structured: Annotated[
        Structured, typer.Option(case_sensitive=False, help="How to send the reply's schema.")
    ] = Structured.auto,
) -> None:
    """Ask a model for an edit, and correct it until its patch applies.

    \b
    Examples:
      barkup edit topic.dita "Make step 2 shorter" --model ollama:llama3.2 --dry-run
      barkup edit brochure.json "Drop the map" -g page --model openai:gpt-4.1 --in-place
      barkup edit notes.md "No, shorter" --model openai:gpt-4.1 --in-place --session talk.json
    """
    from barkup.models import connect
    from barkup.models.settings import temperature_of

    delivery = Delivery(
        doc,
        output,
        in_place=in_place,
        dry_run=dry_run,
        as_json=as_json,
        html=html,
        inputs=[base, session_file, transcript],
    )
    inputs.one_from_stdin(doc, base)
    _check_targets(
        doc, delivery.target, base, {"--transcript": transcript, "--session": session_file}
    )
    settings = Settings(
        edits=None if edits is None else _EDITS[edits],
        rounds=rounds,
        feedback=feedback.lower(),
        budget=budget,
        structured=_STRUCTURED[structured],
    )
    policy = inputs.policy_from(context.params)
    with rejecting(doc, as_json=as_json):
        data = inputs.read_input(doc)
        document = read_named(data, doc, inputs.grammar_named(grammar), format)
        client = connect(
            model,
            base_url=base_url,
            temperature="auto" if temperature is None else temperature_of(temperature),
            max_tokens=max_tokens,
            reasoning_effort=reasoning_effort and reasoning_effort.lower(),
            timeout=timeout,
            retries=retries,
        )
        if not (tolerate_existing or as_json):
            note_old_faults(document.check())
        seen, call = inputs.read_base(base, document) or document, _Recording(client, transcript)
        session = resumed(session_file, seen, call, policy, settings) or Session(
            seen, call, policy, settings
        )
        session.configure(instructions=instructions)
        proposal = session.propose(request, focus=focus, each=each or None)
        if transcript:
            _save_transcript(transcript, proposal.edit.to_dict() | _for_replay(proposal))
        if not as_json:
            tell(_summary(proposal.edit))
        with delivery.locked():
            if (
                proposal.edit.ok
                and delivery.in_place
                and (latest := inputs.read_input(doc)) != data
            ):
                tell("note: The file changed while the model worked; the edit is checked again.")
                document = loads(latest, document.grammar, format=document.format)
            if proposal.edit.ok and document is not seen:
                session.update(document)
            outcome = session.accept(proposal)
            with keeping(None if dry_run else session_file, session):
                if outcome.status == "asked" and not as_json:
                    raise typer.Exit(1)
                delivery.result(outcome.result, "the model's reply", outcome.to_dict())


def _check_targets(
    doc: str, target: str | None, base: str | None, records: dict[str, str | None]
) -> None:
    others = [doc, target, base]
    for flag, path in records.items():
        if path == inputs.STDIN:
            raise BarkupError(f"{flag} needs a file, not standard input or output.")
        if path and any(same_file(path, other) for other in others):
            raise BarkupError(f"{flag} needs a file of its own.")
        others.append(path)
    for path in filter(None, (target, *records.values())):
        check_writable(path)


@dataclass
class _Recording:
    """A model that saves the transcript so far when its provider fails midway."""

    client: Callable[[list[Message]], Answer]
    path: str | None
    takes_schema = True

    def __call__(self, messages: list[Message]) -> Answer:
        try:
            return self.client(messages)
        except BarkupError as error:
            failure: dict[str, object] = {
                "status": "failed",
                "error": str(error),
                "transcript": messages,
            }
            _save_transcript(self.path, failure)
            raise


def _save_transcript(path: str | None, fields: dict[str, object]) -> None:
    if path is not None:
        save(path, (write_json({"version": 1} | fields, 2) + "\n").encode())


def _for_replay(proposal: Proposal) -> dict[str, object]:
    """Give what `barkup seed` needs to make a case of a rejected reply, if there was one."""
    from barkup.seeding.replay import record

    failed = any(turn.issues for turn in proposal.edit.turns)
    assert isinstance(proposal, FreshProposal), "A transcript is of this run's request."
    return record(proposal.request, proposal.seen.ids) if failed else {}


def _summary(outcome: loop.Edit) -> str:
    calls = plural(outcome.usage.calls, "call")
    if outcome.status == "asked":
        return f"The model asks: {outcome.question}"
    if outcome.ok:
        return (
            f"The model's patch makes {plural(len(outcome.result.changes), 'change')}, in {calls}."
        )
    if any(turn.reply.cut_off for turn in outcome.turns):
        advice = "Raise --max-tokens: thinking counts against it."
        return f"Gave up after {calls}. A reply was cut off at its token limit. {advice}"
    return f"Gave up after {calls}."
