from typing import Annotated

import typer

from barkup.cli import inputs, options
from barkup.errors import import_extra
from barkup.patch.policy import Policy
from barkup.saving import cleaning_up_on_signals
from barkup.serving.folder import Folder
from barkup.serving.recent import Recent

app = typer.Typer()


@app.command()
def mcp(
    folder: Annotated[str, typer.Argument(metavar="FOLDER", help="Only files in it are opened.")],
    read_only: Annotated[
        bool, typer.Option("--read-only", help="Offer only view and find.")
    ] = False,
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
) -> None:
    """Let an agent edit a folder's files, over MCP on standard input and output.

    \b
    Examples:
      barkup mcp docs --refuse-losses --max-removals 20
      barkup mcp site --read-only
    """
    policy = Policy(
        within=within or (),
        locked=lock or (),
        max_removals=max_removals,
        validators=inputs.validators_named(validator),
        tolerate_existing=tolerate_existing,
        allow_scripts=allow_scripts,
        refuse_elisions=refuse_elisions,
        refuse_losses=refuse_losses,
    )
    served = Folder(folder, Recent(inputs.grammar_named(grammar), format), policy)
    import_extra("mcp.server", "mcp")
    from barkup.mcp.server import server_for

    with cleaning_up_on_signals():
        server_for(served, read_only=read_only).run()
