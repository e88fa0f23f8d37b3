"""Apply a language model's edit to a structured document, whole or not at all."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from barkup.document.document import Document
    from barkup.document.effects import Change
    from barkup.document.format import Format
    from barkup.document.issues import DocumentError, Issue
    from barkup.document.nodes import Node
    from barkup.editing.gate import apply_reply
    from barkup.editing.loop import Edit
    from barkup.editing.messages import Prompt, Reply
    from barkup.editing.prompts import system_prompt
    from barkup.editing.schema import patch_schema, tool_definition
    from barkup.editing.search import find, select
    from barkup.editing.selection import Selection
    from barkup.editing.session import Session, aedit, edit
    from barkup.editing.session.proposal import Proposal
    from barkup.editing.settings import Settings
    from barkup.editing.streaming import Cancelled
    from barkup.editing.views import view
    from barkup.errors import BarkupError
    from barkup.formats import Grammar, dump_bytes, dumps, load, loads
    from barkup.formats.editors.editor import Editor
    from barkup.patch.diff import diff
    from barkup.patch.policy import Policy
    from barkup.patch.result import Result
    from barkup.patch.tracking.settling import accept, reject

__version__ = "0.3.0"

_HOMES = {
    "document.effects": ["Change"],
    "patch.diff": ["diff"],
    "document.document": ["Document"],
    "errors": ["BarkupError"],
    "document.format": ["Format"],
    "document.issues": ["DocumentError", "Issue"],
    "document.nodes": ["Node"],
    "patch.policy": ["Policy"],
    "patch.result": ["Result"],
    "patch.tracking.settling": ["accept", "reject"],
    "editing.settings": ["Settings"],
    "editing.session": ["Session", "aedit", "edit"],
    "editing.session.proposal": ["Proposal"],
    "editing.selection": ["Selection"],
    "editing.streaming": ["Cancelled"],
    "editing.loop": ["Edit"],
    "editing.messages": ["Prompt", "Reply"],
    "editing.prompts": ["system_prompt"],
    "editing.schema": ["patch_schema", "tool_definition"],
    "editing.search": ["find", "select"],
    "editing.views": ["view"],
    "editing.gate": ["apply_reply"],
    "formats.editors.editor": ["Editor"],
    "formats": ["Grammar", "dump_bytes", "dumps", "load", "loads"],
}
__all__ = [
    "BarkupError",
    "Cancelled",
    "Change",
    "Document",
    "DocumentError",
    "Edit",
    "Editor",
    "Format",
    "Grammar",
    "Issue",
    "Node",
    "Policy",
    "Prompt",
    "Proposal",
    "Reply",
    "Result",
    "Selection",
    "Session",
    "Settings",
    "accept",
    "aedit",
    "apply_reply",
    "diff",
    "dump_bytes",
    "dumps",
    "edit",
    "find",
    "load",
    "loads",
    "patch_schema",
    "reject",
    "select",
    "system_prompt",
    "tool_definition",
    "view",
]


def __getattr__(name: str) -> Any:
    """Import a name on first use, so that each command pays only for what it needs."""
    for home, names in _HOMES.items():
        if name in names:
            globals()[name] = getattr(import_module(f"barkup.{home}"), name)
            return globals()[name]
    raise AttributeError(f"module 'barkup' has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
