"""Studies in which a subject changes a copy of a fixture and a command grades the result."""

from barkup.study.workspaces.design import load
from barkup.study.workspaces.protocol import SCHEMA

__all__ = ["SCHEMA", "load"]
