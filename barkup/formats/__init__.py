"""Text to `Document` and back, behind one protocol."""

from barkup.formats.registry import dump_bytes, dumps, load, loads
from barkup.grammar.grammar import Grammar

__all__ = ["Grammar", "dump_bytes", "dumps", "load", "loads"]
