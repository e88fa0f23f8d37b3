"""`barkup apply`: applies a model's reply, or a program's patch, to a file."""

import re
import sys
from contextlib import nullcontext
from pathlib import Path
from typing import Annotated

import typer

from barkup import limits
from barkup.cli import inputs, options
from barkup.cli.delivery import Delivery
from barkup.cli.output import note_old_faults, rejecting, tell
from barkup.document.document import Document
from barkup.document.issues import Issue
from barkup.editing.gate import apply_reply
from barkup.errors import BarkupError
from barkup.patch.applier import apply_patch
from barkup.patch.policy import Policy
from barkup.patch.result import Result
from barkup.text.collector import collector_paused
from barkup.text.encoding import decode
from barkup.text.jsontext import JsonError, parse_json

app = typer.Typer()


@app.command()
def apply(
    context: typer.Context,
    doc: Annotated[
        str | None, typer.Argument(metavar="DOC", help="The document, or - for standard input.")
    ] = None,
    patch: Annotated[
        str | None, typer.Argument(metavar="PATCH", help="A patch or a model's reply, or -.")
    ] = None,
    grammar: options.GrammarName = None,
    format: options.FormatName = None,
    strict: Annotated[
        bool,
        typer.Option("--strict", help="PATCH is a program's own JSON array: take it literally."),
    ] = False,
    output: options.Output = None,
    in_place: options.InPlace = False,
    dry_run: options.DryRun = False,
    as_json: options.AsJson = False,
    batch: Annotated[
        bool, typer.Option("--batch", help="Answer JSON Lines on standard input, one by one.")
    ] = False,
    base: options.Base = None,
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
    html: options.Html = None,
) -> None:
    """Apply a patch to a document, whole or not at all.

    \b
    Examples:
      barkup apply brochure.json reply.txt --grammar page
      barkup apply topic.dita patch.json --in-place --base seen.dita
      barkup apply page.html reply.txt --dry-run --html changes.html
      barkup apply --batch --grammar page < requests.jsonl
    """
    rules = inputs.grammar_named(grammar)
    policy = inputs.policy_from(context.params)
    if batch:
        if doc or output or in_place or dry_run or base or html:
            raise BarkupError("--batch reads and answers lines, so it takes no files.")
        from barkup.cli.batch import serve

        serve(rules, format, policy, strict)
        return
    if doc is None or patch is None:
        raise BarkupError("apply needs DOC and PATCH, or --batch. See barkup apply --help.")
    inputs.one_from_stdin(doc, patch, base)
    delivery = Delivery(
        doc,
        output,
        in_place=in_place,
        dry_run=dry_run,
        as_json=as_json,
        html=html,
        inputs=[patch, base, grammar],
    )
    # Read before the lock is taken: a patch on a pipe may be slow to come.
    text = _read_patch(patch)
    with delivery.locked(), rejecting(doc, as_json=as_json):
        document = inputs.read_document_to_edit(doc, rules, format)
        _note_if_unchecked(document)
        seen = inputs.read_base(base, document)
        result = _applied(document, text, strict, policy, seen)
        if not (result.ok or tolerate_existing or as_json):
            note_old_faults(document.check())
        delivery.result(result, patch)


def _applied(
    document: Document, text: str, strict: bool, policy: Policy, base: Document | None
) -> Result:
    """Apply the text as a model's reply, unless it is a program's patch or only an inverse."""
    may_be_inverse = re.match(r"\s*\[", text) and '"revert"' in text
    if not (strict or may_be_inverse):
        return apply_reply(document, text, policy=policy, base=base)
    try:
        with collector_paused():
            patch = parse_json(text)
    except JsonError as error:
        if strict:
            message = f"The patch is not JSON: {error}"
            return Result((Issue("invalid-patch", "syntax-error", message),))
        patch = None
    if _is_inverse(patch):
        from barkup.formats.broken import undone

        return undone(document, patch, policy, base)
    if strict:
        return apply_patch(document, patch, policy, base)
    return apply_reply(document, text, policy=policy, base=base)


def _is_inverse(patch: object) -> bool:
    match patch:
        case [{"op": "revert"}]:
            return True
    return False


def _read_patch(path: str) -> str:
    """Read a patch in pieces, since one read would set aside all the memory of the limit."""
    data = bytearray()
    try:
        with (
            nullcontext(sys.stdin.buffer) if path == inputs.STDIN else Path(path).open("rb") as file
        ):
            while piece := file.read(2**20):
                data += piece
                if len(data) > limits.PATCH_BYTES:
                    raise BarkupError(f"It is over the limit of {limits.PATCH_BYTES >> 30} GB.")
        return decode(bytes(data))
    except OSError as error:
        raise BarkupError(f"Cannot read {path}: {error.strerror}.") from None
    except BarkupError as error:
        raise BarkupError(f"Cannot read the patch {path}. {error}") from None


def _note_if_unchecked(document: Document) -> None:
    if not document.format.has_text and not document.grammar.types:
        tell("note: With no --grammar, types and attributes are not checked.")
