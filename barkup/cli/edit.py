from collections.abc import Callable
from dataclasses import replace
from typing import Annotated

import typer

from barkup.cli import inputs, options
from barkup.cli.delivery import Delivery
from barkup.cli.output import note_old_faults, rejecting, tell
from barkup.editing import loop
from barkup.editing.conversation import Settings
from barkup.editing.messages import Message, Reply
from barkup.errors import BarkupError
from barkup.formats import dump_bytes, loads
from barkup.formats.registry import read_named
from barkup.model.document import Document
from barkup.patch.diff import diff
from barkup.patch.policy import Policy
from barkup.patch.result import Result
from barkup.saving import check_writable, same_file, save
from barkup.text.jsontext import write_json
from barkup.text.wording import plural

app = typer.Typer()
_DEFAULTS = Settings()


@app.command()
def edit(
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
) -> None:
    """Ask a model for an edit, and correct it until its patch applies.

    \b
    Examples:
      barkup edit topic.dita "Make step 2 shorter" --model ollama:llama3.2 --dry-run
      barkup edit brochure.json "Drop the map" -g page --model openai:gpt-4.1 --in-place
    """
    from barkup.models import connect
    from barkup.models.settings import temperature_of

    delivery = Delivery(doc, output, in_place=in_place, dry_run=dry_run, as_json=as_json)
    _check_targets(doc, delivery.target, transcript)
    settings = Settings(rounds=rounds, feedback=feedback.lower())
    policy = Policy(
        within=within or (),
        locked=lock or (),
        max_removals=max_removals,
        validators=inputs.validators_named(validator),
        tolerate_existing=tolerate_existing,
        allow_scripts=allow_scripts,
        refuse_elisions=refuse_elisions,
    )
    with rejecting(doc, as_json=as_json):
        data = inputs.read_input(doc)
        document = read_named(data, doc, inputs.grammar_named(grammar), format)
        client = connect(
            model,
            base_url=base_url,
            temperature="auto" if temperature is None else temperature_of(temperature),
            max_tokens=max_tokens,
            timeout=timeout,
            retries=retries,
        )
        if not (tolerate_existing or as_json):
            note_old_faults(document.check())
        call = _recording(client, transcript)
        outcome = loop.edit(
            document,
            request,
            call,
            focus=focus,
            each=each or None,
            policy=policy,
            settings=settings,
        )
        _save_transcript(transcript, outcome.to_dict())
        if not as_json:
            tell(_summary(outcome))
            if outcome.status == "asked":
                raise typer.Exit(1)
        with delivery.locked():
            result = outcome.result
            if outcome.ok and delivery.in_place and (latest := inputs.read_input(doc)) != data:
                result = _carried_over(document, outcome.document, latest, policy)
            delivery.result(result, "the model's reply", outcome.to_dict())


def _check_targets(doc: str, target: str | None, transcript: str | None) -> None:
    if transcript == inputs.STDIN:
        raise BarkupError("--transcript needs a file. --json prints the transcript too.")
    for path in filter(None, (target, transcript)):
        check_writable(path)
    if transcript and any(same_file(transcript, other) for other in (doc, target)):
        raise BarkupError("--transcript must not be the document's own file.")


def _recording(client: Callable[[list[Message]], Reply], path: str | None) -> loop.Caller:
    """Keeps what was said so far when a provider fails midway."""

    def call(messages: list[Message]) -> Reply:
        try:
            return client(messages)
        except BarkupError as error:
            _save_transcript(
                path, {"status": "failed", "error": str(error), "transcript": messages}
            )
            raise

    return call


def _save_transcript(path: str | None, fields: dict[str, object]) -> None:
    if path is not None:
        save(path, (write_json({"version": 1} | fields, 2) + "\n").encode())


def _carried_over(seen: Document, edited: Document, latest: bytes, policy: Policy) -> Result:
    """Someone saved the file while the model was thinking, and their edit must not be lost."""
    tell("note: The file changed while the model worked; the edit is checked against it again.")
    current = loads(latest, seen.grammar, format=seen.format)
    saved = loads(dump_bytes(edited), seen.grammar, format=seen.format)
    return current.apply(diff(seen, saved), base=seen, policy=replace(policy, within=(), locked=()))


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
