"""Holds off Python's cycle collector while a whole tree is built."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def collector_paused() -> Iterator[None]:
    """Pause the cycle collector for the length of a `with` block or a call.

    A tree has no cycles, yet making its many objects would set off scans of the app's whole heap.
    """
    if not gc.isenabled():
        yield
        return
    gc.disable()
    try:
        yield
    finally:
        gc.enable()
