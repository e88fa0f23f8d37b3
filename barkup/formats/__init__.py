"""Text to `Document` and back, behind one protocol."""

from barkup.formats.grammar import Grammar
from barkup.formats.registry import dump_bytes, dumps, load, loads

__all__ = ["Grammar", "dump_bytes", "dumps", "load", "loads"]
