"""The Atlassian Document Format: ProseMirror's JSON with the types of Jira and Confluence."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import islice
from typing import TYPE_CHECKING, Any

from barkup.document.content_model import ExampleWords
from barkup.document.document import Document
from barkup.document.html_names import HtmlName, html_names
from barkup.document.issues import Violation
from barkup.document.nodes import Node
from barkup.formats.editors.fields import names
from barkup.formats.prosemirror import CAMEL_CASE_NAMES, ProseMirror
from barkup.formats.prosemirror.adf_rules import (
    CHILD_COUNTS,
    INLINE,
    NODE_MARKS,
    REQUIRED,
    RULES,
    TEXT_MARKS,
    attribute_sets,
    marks_allowed,
)
from barkup.text.wording import listing, quote

if TYPE_CHECKING:
    from barkup.patch.draft import Draft

_TYPES_WITH_IDS = ("taskList", "taskItem", "blockTaskItem", "decisionList", "decisionItem")
_ONLY_IN_TIPTAP = ("bold", "italic", "horizontalRule", "image", "textStyle")
_SAMPLE = 2000
"""How many nodes and marks are searched for a type that only Tiptap has."""


class Adf(ProseMirror):
    """Describes the Atlassian Document Format. Its types are fixed, so it needs no grammar."""

    name = "adf"
    example_words = ExampleWords(
        "level", 2, {"type": "paragraph", "text": "New words."}, "strong", "heading"
    )
    id_keys = ("id", "localId")
    open_schema, skips_handles = False, True
    marks = (*TEXT_MARKS, *NODE_MARKS)
    text_blocks = ("paragraph", "heading", "codeBlock", "caption", "taskItem", "decisionItem")
    inline_types = (*INLINE, "text")
    textless = names(
        "doc blockquote panel expand nestedExpand rule blockCard embedCard bulletList "
        "orderedList listItem taskList decisionList table tableRow tableCell tableHeader "
        "layoutSection layoutColumn media mediaSingle mediaGroup hardBreak mention emoji date "
        "status inlineCard mediaInline placeholder blockTaskItem extension bodiedExtension "
        "inlineExtension syncBlock bodiedSyncBlock"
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
        **{kind: {"state": "TODO"} for kind in ("taskItem", "blockTaskItem")},
        **{kind: {"layout": "center"} for kind in ("mediaSingle", "embedCard")},
        "nestedExpand": {"title": ""},
        "decisionItem": {"state": "DECIDED"},
        "status": {"color": "neutral"},
    }
    required, rules = REQUIRED, RULES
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

    def suggestions(self) -> None:
        return None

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

    def standard_types(self, in_use: Collection[str]) -> Iterable[str]:
        return RULES.values

    def takes_mark(self, node: Node, mark: Node, parent: Node) -> bool:
        allowed = marks_allowed(node.type, parent.type) if node.id else TEXT_MARKS
        return mark.type in allowed or mark.type not in self.marks

    def faults(self, node: Node, old: Node | None, document: Document) -> Iterator[Violation]:
        yield from super().faults(node, old, document)
        if (fault := _misshapen(node)) and not (old and fault == _misshapen(old)):
            yield Violation("invalid-child", "editor-rule", f"{quote(node.type)} {fault}.", node.id)


def _misshapen(node: Node) -> str | None:
    """Check the few rules that `RULES` cannot state, and give a fault as the end of a sentence."""
    counts, choices = CHILD_COUNTS.get(node.type), attribute_sets(node.type, node.attributes)
    if counts and node.children and len(node.children) not in counts:
        return f"holds {counts[0]} or {counts[-1]} nodes"
    if node.type == "mediaSingle" and any(each.type == "media" for each in node.children[1:]):
        return 'holds one "media"'
    if choices and not any(node.attributes.keys() >= set(keys) for keys in choices):
        return f"needs {listing(map(quote, choices[0]), 'and')}"
    return None


ADF = Adf()
