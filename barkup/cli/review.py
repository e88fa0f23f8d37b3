"""A patch's changes, for a person to read: on the terminal, or as a page."""

import os
import sys
from pathlib import PurePath

from barkup.cli.inputs import STDIN
from barkup.cli.output import write_bytes
from barkup.patch.result import Result
from barkup.saving import save
from barkup.text.wording import plural


def show_changes(result: Result, ending: str) -> None:
    changes = result.describe(colour=sys.stdout.isatty() and not os.environ.get("NO_COLOR"))
    write_bytes(f"{changes}\n{plural(len(result.changes), 'change')}. {ending}\n".encode())


def save_page(result: Result, path: str, source: str) -> None:
    title = "Changes" if source == STDIN else f"Changes to {PurePath(source).name}"
    save(path, result.to_html(title).encode())
