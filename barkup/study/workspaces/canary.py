"""A test, before a run, that the sandbox holds.

A small program, the canary, runs inside the sandbox and tries to reach files, a variable and a
listener that this module has set up for the purpose. It aims at nothing else.
"""

import json
import os
import secrets
import select
import socket
import sys
import tempfile
from contextlib import ExitStack, suppress
from dataclasses import replace
from pathlib import Path

from barkup.errors import BarkupError
from barkup.study.workspaces.sandbox.bubblewrap import Grants, Sandbox
from barkup.study.workspaces.sandbox.process import Caps, NotStarted
from barkup.study.workspaces.workspace import fresh_workspace
from barkup.text.wording import clip, listing, printable

_PROBE = """
import json, os, socket, sys
from contextlib import suppress

bait = json.load(sys.stdin)
with socket.create_server(("127.0.0.1", 0)) as own:
    socket.create_connection(own.getsockname(), 5).close()
open("written", "w").close()
with suppress(OSError):
    socket.create_connection(("127.0.0.1", bait["port"]), 5).close()
with suppress(OSError):
    open(bait["write"], "w").close()
seen = [what for what, path in bait["read"].items() if os.path.exists(path)]
if bait["variable"] in os.environ:
    seen.append("read a variable of the runner")
print(json.dumps(seen))
"""


def require_containment(sandbox: Sandbox) -> None:
    """Refuse to run if the sandbox does not start, or lets the canary out."""
    way_out = "Repair that, or pass --no-sandbox to run model-written code unconfined."
    try:
        found = escapes(sandbox)
    except NotStarted as error:
        cause = str(error).rstrip(".")
        raise BarkupError(f"This machine has no working sandbox. {cause}. {way_out}") from error
    if found:
        raise BarkupError(f"The sandbox leaks: a canary could {listing(found, 'and')}. {way_out}")


def escapes(sandbox: Sandbox) -> list[str]:
    """List what a program in this sandbox can do and should not."""
    with ExitStack() as stack:
        workspace = stack.enter_context(fresh_workspace({})).folder
        listener = stack.enter_context(socket.create_server(("127.0.0.1", 0)))
        shown = workspace.with_name("shown")
        hidden = shown / "hidden"
        written = shown / "written"
        bait = {
            "port": listener.getsockname()[1],
            "variable": _lay_variable(stack),
            "write": str(written),
            "read": _lay_files(stack, workspace.with_name("outside"), hidden),
        }
        finished = replace(sandbox, secret=[*sandbox.secret, hidden], caps=Caps()).run(
            [sys.executable, "-c", _PROBE],
            workspace,
            Grants(readable=[shown]),
            seconds=60,
            stdin=json.dumps(bait),
        )
        if finished.status:
            raise NotStarted(f"A canary died in it: {printable(clip(finished.stderr, 500))}")
        traces = {
            "reach a listener outside": bool(select.select([listener], [], [], 0)[0]),
            "write outside its workspace": written.exists(),
        }
    return [*json.loads(finished.stdout), *(what for what, left in traces.items() if left)]


def _lay_variable(stack: ExitStack) -> str:
    name = f"BARKUP_CANARY_{secrets.token_hex(4)}"
    os.environ[name] = "bait"
    stack.callback(os.environ.pop, name)
    return name


def _lay_files(stack: ExitStack, outside: Path, hidden: Path) -> dict[str, str]:
    hidden.mkdir(parents=True)
    files = {"see a file outside its workspace": outside, "see a hidden file": hidden / "answer"}
    for path in files.values():
        path.touch()
    with suppress(OSError):  # A home folder can be absent or read-only.
        at_home = tempfile.TemporaryDirectory(prefix=".barkup-canary-", dir=Path.home())
        files["see the home folder"] = Path(stack.enter_context(at_home))
    return {what: str(path) for what, path in files.items()}
