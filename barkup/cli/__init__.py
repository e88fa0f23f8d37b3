"""The `barkup` command. A command's module only parses its arguments and prints."""

import os
import sys
import traceback
from collections.abc import Iterable
from importlib import import_module
from typing import Annotated

import typer

from barkup import __version__
from barkup.cli.output import tell
from barkup.errors import BarkupError

COMMANDS = {
    "apply": "apply:app",
    "accept": "settling:accept_app",
    "reject": "settling:reject_app",
    "check": "check:app",
    "format": "format:app",
    "view": "view:app",
    "find": "find:app",
    "diff": "diff:app",
    "schema": "schema:app",
    "edit": "edit:app",
    "mcp": "mcp:app",
    "seed": "seed:app",
    "study": "study:app",
}
"""Where the Typer app of each command is, as MODULE:NAME in this package."""


def main() -> None:
    _fill_closed_streams()
    # Loading only the command that was named keeps `barkup apply` quick to start.
    named = [name for name in sys.argv[1:2] if name in COMMANDS]
    try:
        _app(named or COMMANDS, completion=not named)(prog_name="barkup")
    except BarkupError as error:
        tell(f"barkup: {error}")
        sys.exit(3 if _is_from_provider(error) else 2)
    except SystemExit as exit:
        # Typer answers a closed pipe with 1, which would say that the patch was rejected.
        if isinstance(exit.__context__, BrokenPipeError):
            sys.exit(2)
        raise
    except OSError as error:
        tell(f"barkup: {error.filename or 'The output'}: {error.strerror or error}.")
        sys.exit(2)
    except MemoryError:
        tell("barkup: There is not enough memory for this input.")
        sys.exit(2)
    except Exception:  # a bug, on which Python too would exit with 1
        tell(traceback.format_exc().rstrip())
        sys.exit(2)


def _fill_closed_streams() -> None:
    """Stand in for closed streams: writing fails after `>&-`, and is quiet after `2>&-`."""
    for name, access in (("stdout", os.O_RDONLY), ("stderr", os.O_WRONLY)):
        if getattr(sys, name) is None:
            setattr(sys, name, os.fdopen(os.open(os.devnull, access), "w"))


def _app(names: Iterable[str], *, completion: bool) -> typer.Typer:
    app = typer.Typer(
        add_completion=completion,
        no_args_is_help=True,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    app.callback()(_barkup)
    for name in names:
        module, attribute = COMMANDS[name].split(":")
        command = getattr(import_module(f"barkup.cli.{module}"), attribute)
        if len(command.registered_commands) == 1:
            command.registered_commands[0].name = name
            app.registered_commands += command.registered_commands
        else:
            app.add_typer(command, name=name)
    return app


def _print_version(asked: bool) -> None:
    if asked:
        print(f"barkup {__version__}")
        raise typer.Exit


def _barkup(
    version: Annotated[
        bool,
        typer.Option("--version", callback=_print_version, is_eager=True, help="Show the version."),
    ] = False,
) -> None:
    """Apply a language model's edit to a document, whole or not at all.

    \b
    Examples:
      barkup apply brochure.json reply.txt --grammar page
      barkup find topic.dita "drain valve"
      barkup study run feedback-arms --model control:oracle --out trial

    \b
    Exit codes:
      0  done
      1  the patch or document was rejected, with issues
      2  wrong usage, or a file that cannot be used
      3  a provider failed or a budget ran out
    """


def _is_from_provider(error: BarkupError) -> bool:
    from barkup.models.failures import ProviderError

    return isinstance(error, ProviderError)
