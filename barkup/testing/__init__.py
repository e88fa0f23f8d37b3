"""Hypothesis strategies for grammars, for the trees of a grammar, and for patches."""

from barkup.errors import import_extra

import_extra("hypothesis", "testing")

from barkup.testing.operations import patches  # noqa: E402
from barkup.testing.shapes import grammars, trees  # noqa: E402

__all__ = ["grammars", "patches", "trees"]
