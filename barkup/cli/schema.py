"""`barkup schema`: prints a patch's JSON Schema, a tool definition or the system prompt."""

from enum import StrEnum
from typing import Annotated

import typer

from barkup.cli import inputs, options
from barkup.cli.output import rejecting, show_json, write_out
from barkup.editing.prompts import system_prompt
from barkup.editing.schema import patch_schema, tool_definition
from barkup.errors import BarkupError
from barkup.grammar.grammar import Grammar

app = typer.Typer()


class Provider(StrEnum):
    openai = "openai"
    responses = "openai-responses"
    anthropic = "anthropic"


@app.command()
def schema(
    doc: Annotated[
        str | None, typer.Argument(metavar="DOC", help="A document, to tell the format by.")
    ] = None,
    grammar: options.GrammarName = None,
    format: options.FormatName = None,
    tool: Annotated[
        Provider | None,
        typer.Option(case_sensitive=False, help="Print a strict tool definition instead."),
    ] = None,
    prompt: Annotated[
        bool, typer.Option("--prompt", help="Print the system prompt for DOC instead.")
    ] = False,
) -> None:
    """Print a patch's JSON Schema, a tool definition or the system prompt.

    \b
    Examples:
      barkup schema --grammar page
      barkup schema --grammar page --tool anthropic
      barkup schema topic.dita --prompt
    """
    if format and doc is None:
        raise BarkupError("--format says how to read DOC, so it needs one.")
    rules = inputs.grammar_named(grammar)
    with rejecting(doc or ""):
        document = None if doc is None else inputs.read_document(doc, rules, format)
    if prompt:
        if document is None or tool:
            raise BarkupError("--prompt needs DOC, and cannot go with --tool.")
        write_out(system_prompt(document) + "\n")
        return
    subject = document or rules or Grammar()
    show_json(patch_schema(subject) if tool is None else tool_definition(tool, subject), indent=2)
