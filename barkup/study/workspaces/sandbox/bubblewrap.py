"""Where a subject's code runs: under bubblewrap or, if the user insists, on the bare machine."""

import os
import shutil
import sys
import threading
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from barkup.study.workspaces.sandbox import mounts
from barkup.study.workspaces.sandbox.process import Caps, Finished, NotStarted, run

WORKSPACE = "/workspace"
PYTHON_FOLDER = str(Path(sys.executable).parent)
_SYSTEM_PROGRAMS = ("/usr/local/bin", "/usr/bin", "/bin")
_ISOLATION = (
    *("--unshare-all", "--unshare-user", "--die-with-parent", "--new-session", "--as-pid-1"),
    *("--cap-drop", "ALL", "--uid", "65534", "--gid", "65534", "--hostname", "localhost"),
    *("--proc", "/proc", "--dev", "/dev", "--tmpfs", "/tmp"),
)


@dataclass(frozen=True)
class Grants:
    """What a command gets beyond its workspace and the toolchain."""

    network: bool = False
    variables: Mapping[str, str] = field(default_factory=dict)
    readable: Sequence[Path] = ()
    beside: Sequence[Path] = ()
    """Throwaway folders next to the workspace. `Sandbox.place` says where the command finds one."""


@dataclass(frozen=True)
class Sandbox:
    """Runs commands under bubblewrap, or with no containment if it is not `enabled`."""

    enabled: bool = True
    secret: Sequence[Path] = ()
    """Folders that stay out of sight even when they lie inside a visible one."""
    stop: threading.Event = field(default_factory=threading.Event)
    """Setting this event ends every command that is running."""
    caps: Caps = field(default_factory=Caps)

    def place(self, folder: Path) -> str:
        """The path at which a command finds a folder that lies beside its workspace."""
        return f"/{folder.name}" if self.enabled else str(folder)

    def run(
        self,
        command: Sequence[str],
        workspace: Path,
        grants: Grants,
        *,
        seconds: float,
        stdin: str = "",
    ) -> Finished:
        """Run a command in `workspace`, whose parent must be a temporary folder of barkup's own."""
        finished = run(
            command,
            folder=workspace,
            variables={**_variables(self._home(workspace), grants.readable), **grants.variables},
            seconds=seconds,
            stdin=stdin,
            wrapper=self._wrapper(workspace, grants) if self.enabled else (),
            stop=self.stop,
            caps=self.caps if self.enabled else None,
        )
        # A local path in an error would make feedback differ between cells and between machines.
        stdout, stderr = (
            mounts.anonymous(text.replace(f"{workspace.parent}/", "/"))
            for text in (finished.stdout, finished.stderr)
        )
        return replace(finished, stdout=stdout, stderr=stderr)

    def _home(self, workspace: Path) -> str:
        home = workspace.with_name("tmp")
        home.mkdir(exist_ok=True)
        return self.place(home)

    def _wrapper(self, workspace: Path, grants: Grants) -> list[str]:
        bubblewrap = shutil.which("bwrap")
        if bubblewrap is None:
            raise NotStarted("bubblewrap is not installed.")
        words = [bubblewrap, *_ISOLATION]
        if grants.network:
            words.append("--share-net")
        words += mounts.arguments(grants.readable, self.secret)
        for folder in grants.beside:
            words += ["--bind", str(folder), self.place(folder)]
        words += ["--bind", str(workspace), WORKSPACE, "--chdir", WORKSPACE]
        return [*words, "--remount-ro", "/", "--"]


def _variables(home: str, readable: Sequence[Path]) -> dict[str, str]:
    granted = [
        folder for folder in os.get_exec_path() if any(map(Path(folder).is_relative_to, readable))
    ]
    return {
        "HOME": home,
        "TMPDIR": home,
        "LANG": "C.UTF-8",
        "PATH": os.pathsep.join([PYTHON_FOLDER, *granted, *_SYSTEM_PROGRAMS]),
        "PYTHONDONTWRITEBYTECODE": "1",
        "PYTHONHASHSEED": "0",
        "PYTHONPATH": os.pathsep.join(map(str, mounts.import_path())),
    }
