"""The Atlassian Document Format: ProseMirror's JSON with the types of Jira and Confluence."""

from collections.abc import Iterator, Sequence
from itertools import islice
from typing import TYPE_CHECKING, Any

from barkup.document.document import Document
from barkup.document.html_names import HtmlName, html_names
from barkup.document.issues import Violation
from barkup.document.nodes import Node
from barkup.formats.editors.fields import names
from barkup.formats.prosemirror import CAMEL_CASE_NAMES, ProseMirror

if TYPE_CHECKING:
    from barkup.patch.draft import Draft

_TYPES_WITH_IDS = ("taskList", "taskItem", "decisionList", "decisionItem")
_ONLY_IN_TIPTAP = ("bold", "italic", "horizontalRule", "image", "textStyle")
_NEVER_EMPTY = ("listItem", "panel", "blockquote", "expand", "tableCell", "tableHeader")
_SAMPLE = 2000
"""How many nodes and marks are searched for a type that only Tiptap has."""


class Adf(ProseMirror):
    name = "adf"
    example_words = "level", 2, {"type": "paragraph", "text": "New words."}, "strong", "heading"
    id_keys = ("id", "localId")
    open_schema, skips_handles = False, True
    marks = names(
        "link em strong strike subsup underline code textColor backgroundColor annotation "
        "alignment indentation breakout border"
    )
    text_blocks = ("paragraph", "heading", "codeBlock", "caption", "taskItem", "decisionItem")
    inline_types = names("hardBreak mention emoji date status inlineCard mediaInline text")
    textless = names(
        "doc blockquote panel expand nestedExpand rule blockCard embedCard bulletList "
        "orderedList listItem taskList decisionList table tableRow tableCell tableHeader "
        "layoutSection layoutColumn media mediaSingle mediaGroup hardBreak mention emoji date "
        "status inlineCard mediaInline"
    )
    parts = {
        **dict.fromkeys(("bulletList", "orderedList"), ("listItem",)),
        "taskList": ("taskItem", "blockTaskItem", "taskList"),
        "decisionList": ("decisionItem",),
        "table": ("tableRow",),
        "tableRow": ("tableCell", "tableHeader"),
        "layoutSection": ("layoutColumn",),
    }
    defaults = {
        "heading": {"level": 1},
        "panel": {"panelType": "info"},
        "taskItem": {"state": "TODO"},
        "decisionItem": {"state": "DECIDED"},
        "status": {"color": "neutral"},
    }
    required = {
        "link": ("href",),
        "textColor": ("color",),
        "subsup": ("type",),
        "mention": ("id",),
        "emoji": ("shortName",),
        "date": ("timestamp",),
        "status": ("text",),
    }

    html_names = (
        *CAMEL_CASE_NAMES,
        *html_names(hr="rule", strong="strong", em="em"),
        HtmlName("ol", "orderedList", keys={"start": "order"}),
        *(HtmlName(tag, "subsup", {"type": tag}) for tag in ("sub", "sup")),
    )
    bookkeeping = {
        **dict.fromkeys(("tableCell", "tableHeader"), ("colwidth",)),
        "table": ("isNumberColumnEnabled", "layout", "width", "displayMode"),
        "mention": ("accessLevel",),
    }

    def other_names(self) -> Sequence[Sequence[HtmlName]]:
        return ()

    def recognises(self, value: Any) -> bool:
        """Look for `"version": 1`, but rule out a Tiptap document that an app gave a version."""
        if not (super().recognises(value) and value["type"] == "doc" and value.get("version") == 1):
            return False
        waiting = [value]
        for fields in islice(waiting, _SAMPLE):
            if fields.get("type") in _ONLY_IN_TIPTAP:
                return False
            for key in ("content", "marks"):
                if isinstance(items := fields.get(key), list):
                    waiting += [each for each in items[:_SAMPLE] if isinstance(each, dict)]
        return True

    def may_share_id(self, type_name: str, document: Document) -> bool:
        return type_name in ("mention", "emoji", "media", "mediaInline")

    def needs_id(self, node: Node, draft: "Draft") -> bool:
        return node.type in _TYPES_WITH_IDS

    def faults(self, node: Node, old: Node | None, document: Document) -> Iterator[Violation]:
        needs_content = node.type in self.parts or node.type in _NEVER_EMPTY
        if needs_content and not node.children and (old is None or old.children):
            yield self.emptied(node, self.parts.get(node.type, ["paragraph"])[0])


ADF = Adf()
