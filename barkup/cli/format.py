"""`barkup format`: lays out a tree afresh, or converts it."""

from typing import Annotated

import typer

from barkup.cli import inputs, options
from barkup.cli.delivery import Delivery
from barkup.cli.output import rejecting
from barkup.formats.convert import formatted

app = typer.Typer()


@app.command()
def format_document(
    doc: options.DocumentPath,
    grammar: options.GrammarName = None,
    format: options.FormatName = None,
    to: Annotated[
        str | None, typer.Option("--to", metavar="FORMAT", help="Convert to json or markup.")
    ] = None,
    output: options.Output = None,
    in_place: options.InPlace = False,
) -> None:
    """Lay out tree JSON or markup, and fill in missing ids.

    \b
    Examples:
      barkup format brochure.json --grammar page --in-place
      barkup format brochure.json --grammar page --to markup
    """
    rules, delivery = inputs.grammar_named(grammar), Delivery(doc, output, in_place=in_place)
    with delivery.locked(), rejecting(doc):
        delivery.document(formatted(inputs.read_document(doc, rules, format), to))
