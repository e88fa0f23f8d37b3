"""`barkup check`: checks a document against its grammar."""

import typer

from barkup.cli import inputs, options
from barkup.cli.output import reject, rejecting, show, show_json
from barkup.text.wording import plural

app = typer.Typer()


@app.command()
def check(
    doc: options.DocumentPath,
    grammar: options.GrammarName = None,
    format: options.FormatName = None,
    as_json: options.AsJson = False,
) -> None:
    """Check a document against its grammar.

    \b
    Examples:
      barkup check brochure.json --grammar page
      barkup check manual.xml --grammar docbook.rng
    """
    with rejecting(doc, as_json=as_json):
        document = inputs.read_document(doc, inputs.grammar_named(grammar), format)
    if issues := document.check():
        reject(issues, doc, as_json=as_json)
    if as_json:
        show_json(
            {"ok": True, "issues": [], "format": document.format.name, "nodes": len(document)}
        )
        return
    verdict = "valid" if grammar else "well-formed (no grammar was given)"
    show(f"{doc}: {verdict}; {document.format.name}, {plural(len(document), 'node')}")
