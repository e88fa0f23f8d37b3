"""A run's progress: a bar on a terminal, and silence anywhere else."""

import signal
import sys
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager

from rich import progress
from rich.console import Console

from barkup.cli.output import tell
from barkup.study.running.runner import Progress


class _Bar(Progress):
    """Shows a run's progress as a bar, and its notes and warnings on standard error."""

    def __init__(self, bar: progress.Progress) -> None:
        self._bar = bar

    def begin(self, cells: int, notes: Sequence[str]) -> None:
        for note in notes:
            tell(note)
        self._task = self._bar.add_task("Cells", total=cells)

    def advance(self) -> None:
        self._bar.advance(self._task)

    def warn(self, warning: str) -> None:
        tell(f"warning: {warning}")

    def interrupted(self) -> None:
        tell("Waiting for the cells under way. Press Ctrl-C again to give them up.")


@contextmanager
def watching() -> Iterator[Progress]:
    """Show a run's progress.

    SIGTERM unwinds the run meanwhile, so that no agent is left running.
    """
    bar = progress.Progress(
        progress.BarColumn(),
        progress.MofNCompleteColumn(),
        progress.TimeElapsedColumn(),
        progress.TimeRemainingColumn(),
        console=Console(stderr=True),
        speed_estimate_period=3600,
        refresh_per_second=2,
        transient=True,
        disable=not sys.stderr.isatty(),
    )
    with ExitStack() as stack:
        previous = signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
        stack.callback(signal.signal, signal.SIGTERM, previous)
        if not bar.disable:
            stack.enter_context(bar)
        yield _Bar(bar)
