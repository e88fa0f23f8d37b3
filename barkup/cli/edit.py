"""`barkup edit`: asks a model for an edit, and corrects it until its patch applies."""

import math
import re
import sys
from collections.abc import Iterator, Mapping
from enum import StrEnum
from typing import Annotated, Literal

import typer

from barkup.cli import inputs, options
from barkup.cli.delivery import Delivery
from barkup.cli.edit_files import (
    Recording,
    keeping,
    read_proposal,
    resumed,
    save_proposal,
    save_transcript,
)
from barkup.cli.output import note_old_faults, rejecting, show, show_json, tell
from barkup.document.document import Document
from barkup.editing import loop
from barkup.editing.selection import Selection
from barkup.editing.session import Session
from barkup.editing.session.proposal import Proposal
from barkup.editing.settings import Settings
from barkup.errors import BarkupError
from barkup.formats import loads
from barkup.formats.broken import read_to_edit
from barkup.patch.result import Result
from barkup.saving import check_writable, same_file
from barkup.text.wording import plural, quote

app = typer.Typer()
_DEFAULTS = Settings()
_FOR_REQUESTS = (
    *("request", "model", "focus", "each", "selection"),
    *("sweep", "preview", "propose", "transcript"),
)
"""The arguments that go with a request to a model, and so not with --accept."""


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
    request: Annotated[
        str | None, typer.Argument(metavar="REQUEST", help="What to change, in words.")
    ] = None,
    model: Annotated[
        str | None, typer.Option(metavar="PROVIDER:NAME", help="The model to ask.")
    ] = None,
    base_url: options.BaseUrl = None,
    grammar: options.GrammarName = None,
    format: options.FormatName = None,
    focus: options.Focus = None,
    each: Annotated[
        list[str] | None,
        typer.Option(metavar="ID", help="Make one edit for this node. Repeatable; all or none."),
    ] = None,
    selection: Annotated[
        str | None,
        typer.Option(metavar="ID:START:END", help="Change only these characters of a node."),
    ] = None,
    sweep: Annotated[
        bool, typer.Option("--sweep", help="Go through all of a long document, a part at a time.")
    ] = False,
    preview: Annotated[
        bool, typer.Option("--preview", help="Show each change while the model still writes.")
    ] = False,
    propose: Annotated[
        str | None, typer.Option(metavar="FILE", help="Save the edit here, and leave DOC as it is.")
    ] = None,
    accept: Annotated[
        str | None, typer.Option(metavar="FILE", help="Apply a saved proposal. Needs no model.")
    ] = None,
    group: Annotated[
        list[int] | None, typer.Option(metavar="N", help="Accept only this group. Repeatable.")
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
    track: options.Track = None,
    track_date: options.TrackDate = None,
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
      barkup edit notes.md "Fix the typos" --model openai:gpt-4.1 --sweep --propose typos.json
      barkup edit notes.md --accept typos.json --group 0 --group 2 --in-place
    """
    from barkup.models import connect
    from barkup.models.settings import temperature_of

    _check_usage(context.params)
    delivery = Delivery(
        doc,
        output,
        in_place=in_place,
        dry_run=dry_run,
        as_json=as_json,
        html=html,
        inputs=[base, session_file, transcript, propose, accept],
    )
    inputs.one_from_stdin(doc, base, accept)
    records = {"--transcript": transcript, "--session": session_file, "--propose": propose}
    _check_targets([doc, base, accept], delivery.target, records)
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
        document = read_to_edit(data, doc, inputs.grammar_named(grammar), format)
        client = (
            None
            if model is None
            else connect(
                model,
                base_url=base_url,
                temperature="auto" if temperature is None else temperature_of(temperature),
                max_tokens=max_tokens,
                reasoning_effort=reasoning_effort and reasoning_effort.lower(),
                timeout=timeout,
                retries=retries,
            )
        )
        if not (tolerate_existing or as_json):
            note_old_faults(document.check())
        seen = inputs.read_base(base, document) or document
        call = None if client is None else Recording(client, transcript)
        session = resumed(session_file, seen, call, policy, settings) or Session(
            seen, call, policy, settings
        )
        session.configure(instructions=instructions)
        if accept is not None:
            proposal = read_proposal(accept)
        else:
            proposal = session.propose(
                request or "",
                focus=focus,
                each=each or None,
                selection=None if selection is None else _selection(selection, seen),
                sweep=sweep,
                on_preview=_Previewer() if preview else None,
            )
            if transcript:
                save_transcript(transcript, proposal)
            if not as_json:
                tell("\n".join(_summary(proposal.edit, is_chosen=bool(focus or each or selection))))
        if propose is not None and proposal.status == "applied":
            save_proposal(propose, proposal)
            _show_proposal(proposal, as_json=as_json)
            return
        with delivery.locked():
            is_edit = proposal.status == "applied"
            if is_edit and delivery.in_place and (latest := inputs.read_input(doc)) != data:
                tell("note: The file changed while the model worked; the edit is checked again.")
                document = loads(latest, document.grammar, format=document.format)
            if is_edit and document is not seen:
                session.update(document)
            outcome = session.accept(proposal, group or None)
            with keeping(None if dry_run else session_file, session):
                _deliver(outcome, document, delivery, context.params)


def _deliver(
    edit: loop.Edit, document: Document, delivery: Delivery, flags: Mapping[str, object]
) -> None:
    """Print or save what a request ended with. After an answer, that is the unchanged document."""
    result = Result.joined(document, ()) if edit.status == "answered" else edit.result
    if flags["as_json"]:
        delivery.result(result, "the model's reply", edit.to_dict())
        return
    if edit.status == "asked":
        raise typer.Exit(1)
    if edit.ok:
        for number, issues in edit.stale.items():
            tell(f"warning: Group {number} was not applied. {issues[0].message}")
    elif edit.status == "answered":
        wants_document = not (flags["dry_run"] or flags["propose"])
        if wants_document and delivery.target is None and not sys.stdout.isatty():
            # Whatever takes the output expects the document, and must not save the answer.
            tell(edit.message or "")
        else:
            show(edit.message or "")
            if not (wants_document and delivery.target):
                return
    delivery.result(result, "the model's reply")


def _check_usage(flags: Mapping[str, object]) -> None:
    if flags["accept"] is not None:
        for name in _FOR_REQUESTS:
            if flags[name]:
                what = "REQUEST" if name == "request" else f"--{name}"
                raise BarkupError(f"--accept applies a saved proposal, so it takes no {what}.")
    elif flags["request"] is None or flags["model"] is None:
        raise BarkupError("Give a REQUEST and --model, or else --accept with a saved proposal.")
    elif flags["group"]:
        raise BarkupError("--group chooses from a saved proposal, so it needs --accept.")
    elif flags["propose"] and any(
        flags[each] for each in ("in_place", "output", "html", "dry_run")
    ):
        raise BarkupError(
            "--propose saves only the proposal. -o, --in-place, --html and --dry-run go with "
            "--accept."
        )


def _selection(written: str, document: Document) -> Selection:
    """Read ID, ID:START:END, ID:START:END_ID:END, or ProseMirror's positions as FROM:TO."""
    if written in document:
        return Selection(written)
    if found := re.fullmatch(r"([0-9]{1,12}):([0-9]{1,12})", written):
        return Selection.from_prosemirror(document, int(found[1]), int(found[2]))
    if found := re.fullmatch(r"(.+?):([0-9]{1,12})(?::(.+))?:([0-9]{1,12})", written):
        return Selection(found[1], int(found[2]), int(found[4]), found[3])
    raise BarkupError(
        "--selection is a node's ID, ID:START:END, ID:START:END_ID:END or FROM:TO, "
        f"not {quote(written)}."
    )


class _Previewer:
    """Prints each changed passage once, when a preview first has it."""

    def __init__(self) -> None:
        self._printed: set[str] = set()

    def __call__(self, result: Result) -> None:
        for passage in re.split(r"\n(?! )", result.describe()):
            if passage not in self._printed:
                self._printed.add(passage)
                tell(f"preview: {passage}")


def _show_proposal(proposal: Proposal, *, as_json: bool) -> None:
    if as_json:
        show_json({"ok": True, "groups": proposal.to_dict()["groups"]} | proposal.edit.to_dict())
    else:
        show(*(f"{group.number}: {group.description}" for group in proposal.groups))


def _check_targets(
    read: list[str | None], target: str | None, records: dict[str, str | None]
) -> None:
    """Check, before a model is paid, that each file to write is writable and has no other use."""
    others = [*read, target]
    for flag, path in records.items():
        if path == inputs.STDIN:
            raise BarkupError(f"{flag} needs a file, not standard input or output.")
        if path and any(same_file(path, other) for other in others):
            raise BarkupError(f"{flag} needs a file of its own.")
        others.append(path)
    for path in filter(None, (target, *records.values())):
        check_writable(path)


def _summary(edit: loop.Edit, *, is_chosen: bool) -> Iterator[str]:
    """Say how a request ended. `is_chosen` means that the user chose what the model was shown."""
    calls = plural(edit.usage.calls, "call")
    if edit.status == "asked":
        yield f"The model asks: {edit.question}"
    elif edit.status == "answered":
        yield f"The model answers, in {calls}, and changes nothing."
    elif edit.ok:
        yield f"The model's patch makes {plural(len(edit.result.changes), 'change')}, in {calls}."
        if edit.message:
            yield f"The model says: {edit.message}"
    elif any(turn.reply.cut_off for turn in edit.turns):
        advice = "Raise --max-tokens: thinking counts against it."
        yield f"Gave up after {calls}. A reply was cut off at its token limit. {advice}"
    else:
        yield f"Gave up after {calls}."
    if edit.coverage < 1:
        share = f"{math.floor(100 * edit.coverage)}%" if edit.coverage >= 0.01 else "under 1%"
        advice = "" if is_chosen else " To go through all of it, pass --sweep."
        yield f"note: The model saw {share} of the document's text.{advice}"
