"""`barkup view`: shows a document as a model would see it."""

import sys
from enum import StrEnum
from typing import Annotated

import typer

from barkup.cli import inputs, options
from barkup.cli.output import rejecting, write_out
from barkup.editing import views
from barkup.editing.context.lines import LineContext
from barkup.editing.settings import BUDGET, Settings

app = typer.Typer()


class Mode(StrEnum):
    minimal = "minimal"
    focused = "focused"


@app.command()
def view(
    doc: options.DocumentPath,
    grammar: options.GrammarName = None,
    format: options.FormatName = None,
    focus: options.Focus = None,
    mode: Annotated[
        Mode,
        typer.Option(
            case_sensitive=False, help="Leave out the siblings along the way, or show placeholders."
        ),
    ] = Mode.minimal,
    ids: Annotated[
        bool, typer.Option("--ids", help="Show nodes with the ids that operations name them by.")
    ] = False,
    as_json: options.AsJson = False,
) -> None:
    """Show what a model would see: the focused nodes, or with no focus all of them.

    \b
    Examples:
      barkup view brochure.json --grammar page --focus hero
      barkup view topic.dita --ids
    """
    with rejecting(doc, as_json=as_json):
        document = inputs.read_document(doc, inputs.grammar_named(grammar), format)
        by_id = ids or as_json or mode is Mode.focused
        if not by_id and Settings().for_document(document).edits == "quoted":
            context = LineContext(document, budget=BUDGET if focus else sys.maxsize)
            write_out(context.view(focus=focus or ()))
            return
        write_out(
            views.view(
                document,
                focus or None,
                mode="focused" if mode is Mode.focused else "minimal",
                notation="json" if as_json else "markup",
            )
        )
