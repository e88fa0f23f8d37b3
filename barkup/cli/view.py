"""`barkup view`: shows a document as a model would see it."""

from enum import StrEnum
from typing import Annotated

import typer

from barkup.cli import inputs, options
from barkup.cli.output import rejecting, write_out
from barkup.editing import views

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
    as_json: options.AsJson = False,
) -> None:
    """Show what a model would see: the focused nodes, or with no focus all of them.

    \b
    Examples:
      barkup view brochure.json --grammar page --focus hero
      barkup view topic.dita
    """
    with rejecting(doc, as_json=as_json):
        document = inputs.read_document(doc, inputs.grammar_named(grammar), format)
        write_out(
            views.view(
                document,
                focus or None,
                mode="focused" if mode is Mode.focused else "minimal",
                notation="json" if as_json else "markup",
            )
        )
