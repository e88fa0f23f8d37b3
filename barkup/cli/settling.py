"""`barkup accept` and `barkup reject`: settle a document's tracked changes."""

from collections.abc import Callable

import typer

from barkup.cli import inputs, options
from barkup.cli.delivery import Delivery
from barkup.cli.output import rejecting
from barkup.document.document import Document
from barkup.patch.result import Result
from barkup.patch.tracking.settling import accept, reject

_HELP = """{verb} every tracked change, or those of one author.

\b
Examples:
  barkup {name} contract.docx --in-place
  barkup {name} page.html --author Ana -o settled.html
"""


def _command(name: str, decide: Callable[[Document, str | None], Result]) -> typer.Typer:
    app = typer.Typer()

    @app.command(help=_HELP.format(verb=name.capitalize(), name=name))
    def settle(
        doc: options.DocumentPath,
        author: options.Author = None,
        grammar: options.GrammarName = None,
        format: options.FormatName = None,
        output: options.Output = None,
        in_place: options.InPlace = False,
        dry_run: options.DryRun = False,
        as_json: options.AsJson = False,
    ) -> None:
        rules = inputs.grammar_named(grammar)
        delivery = Delivery(doc, output, in_place=in_place, dry_run=dry_run, as_json=as_json)
        with delivery.locked(), rejecting(doc, as_json=as_json):
            delivery.result(decide(inputs.read_document(doc, rules, format), author), doc)

    return app


accept_app = _command("accept", accept)
reject_app = _command("reject", reject)
