"""`barkup mcp`: serves a folder to an agent over the Model Context Protocol."""

from typing import Annotated

import typer

from barkup.cli import inputs, options
from barkup.errors import import_extra
from barkup.saving import cleaning_up_on_signals

app = typer.Typer()


@app.command()
def mcp(
    context: typer.Context,
    folder: Annotated[str, typer.Argument(metavar="FOLDER", help="Only files in it are opened.")],
    read_only: Annotated[
        bool, typer.Option("--read-only", help="Offer only view and find.")
    ] = False,
    include: Annotated[
        list[str] | None,
        typer.Option("--include", metavar="GLOB", help="Serve these hidden files too. Repeatable."),
    ] = None,
    grammar: options.GrammarName = None,
    format: options.FormatName = None,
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
) -> None:
    """Let an agent edit a folder's files, over MCP on standard input and output.

    \b
    Examples:
      barkup mcp docs --max-removals 20
      barkup mcp site --read-only --include '.*.yml'
    """
    from barkup.serving.folder import Folder
    from barkup.serving.paths import Paths

    policy = inputs.policy_from(context.params)
    served = Folder(Paths(folder, include or ()), policy, inputs.grammar_named(grammar), format)
    import_extra("mcp.server", "mcp")
    from barkup.serving.mcp import server_for

    with cleaning_up_on_signals():
        server_for(served, read_only=read_only).run()
