"""The file formats: each reads a file into a `Document`, and writes it back."""

from barkup.formats.registry import dump_bytes, dumps, load, loads
from barkup.grammar.grammar import Grammar

__all__ = ["Grammar", "dump_bytes", "dumps", "load", "loads"]
