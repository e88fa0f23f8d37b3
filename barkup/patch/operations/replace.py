"""The operation `replace`, which names its place by quoting what the model was shown."""

import re
from bisect import bisect
from collections.abc import Iterator, Sequence
from itertools import accumulate
from typing import TYPE_CHECKING

from barkup.document.format import Format
from barkup.document.issues import Refusal
from barkup.document.nodes import Node, elements, own_text, text_of
from barkup.document.syntax import Span
from barkup.patch.draft import Draft
from barkup.patch.operations.base import Compound, Fields, Operation, Vocabulary, optional, required
from barkup.patch.operations.targets import may_have_changed, places
from barkup.patch.operations.text import ReplaceText
from barkup.text.values import check_text

if TYPE_CHECKING:
    from barkup.patch.quoting.matching import Quote
    from barkup.patch.quoting.stage import TextStage

_MARKUP = re.compile(r"""[<>*`\[\]\\|{}]|&#?\w+;|\n\s*\n|(?<!\w)_|(?m:^\s*(?:#+|[-+]|\d+\.) )""")


class Replace(Compound):
    name = "replace"
    summary = 'Replace text that occurs once, quoted as in the file. Add "all":true for every match'
    synonyms = ("search-replace", "str-replace", "search-and-replace")
    old: str = required("string")
    new: str = required("string")
    every: bool | None = optional("flag", "all")
    occurrence: int | None = optional("count")
    id: str | None = optional("id")
    lines: bool | None = optional("flag")
    """Whether this is a SEARCH/REPLACE block, which prefers to match whole lines."""

    @classmethod
    def example(cls, words: Vocabulary) -> Fields:
        return {"old": "old words", "new": "new words"}

    @property
    def quote(self) -> str:
        return self.old

    @property
    def wanted(self) -> "Quote":
        """What the operation looks for, and what it puts there."""
        from barkup.patch.quoting.matching import Quote

        if self.every and self.occurrence is not None:
            message = '"all" and "occurrence" cannot both be given.'
            raise Refusal("malformed-field", message, hint="Leave one out.")
        new = self.new if self.new == self.old else check_text(self.new)
        return Quote(self.old, new, bool(self.every), self.occurrence, bool(self.lines))

    def edits_text(self, format: Format) -> bool:
        return format.is_edited_as_text

    def edit_text(self, stage: "TextStage") -> bool:
        scopes: list[Sequence[Node]] = [()]
        if self.id is not None:
            if may_have_changed(self.id, stage.draft):
                # The file must be read again before the target can be told.
                return False
            scopes = [each.whole_nodes() for each in places(self.id, stage.draft)]
        wanted = self.wanted
        if edits := [edit for scope in scopes for edit in stage.find(wanted, scope)]:
            stage.apply(edits, self.change("", self.old, self.new))
            return True
        if stage.is_edited and self.is_plain:
            # Only the nodes can tell whether the words are there with markup among them.
            return False
        ids = [node.id for scope in scopes for node in scope]
        narrowed = [Replace(self.json | {"id": each}) for each in ids] or [self]
        if not any(step for each in narrowed for step in each.steps_in_words(stage.draft)):
            raise stage.not_found(self.old, scopes[0])
        return False

    def steps(self, draft: Draft) -> Iterator[Operation]:
        if draft.format.is_edited_as_text:
            return self.steps_in_words(draft)
        from barkup.patch.operations.view_steps import steps_in_view

        return steps_in_view(self, draft)

    @property
    def is_plain(self) -> bool:
        """Whether both texts are plain words, so that `old` may leave out inline markup."""
        return bool(self.old.strip()) and not _MARKUP.search(f"{self.old}\n.\n{self.new}")

    def steps_in_words(self, draft: Draft) -> Iterator[Operation]:
        """Give the `replace-text` that does the edit, if its words are there between markup."""
        if not self.is_plain or draft.format.takes_only_quotes:
            return
        root = draft.subtree(self.id or draft.original.root.id)
        holders = self._holders(root, draft)
        if holders:
            node = holders[0] if len(holders) == 1 else root
            words = {"id": node.id, "find": self.old.strip(), "with": self.new.strip()}
            yield ReplaceText.of(
                words | {n: self.json[n] for n in ("all", "occurrence") if n in self.json}
            )

    def _holders(self, root: Node, draft: Draft) -> list[Node]:
        """List the passages whose words hold the quote. One search covers them all."""
        from barkup.patch.quoting.matching import Quote, replacements

        passages, texts = _passages(root, draft.format)
        text, wanted = "\0".join(texts), Quote(self.old.strip(), "", every=True)
        found = replacements(text, wanted, Span(0, len(text)), int, loosely=draft.from_model)
        starts = list(accumulate((len(each) + 1 for each in texts), initial=0)) if found else []
        return [passages[at] for at in sorted({bisect(starts, each.start) - 1 for each in found})]


def _passages(root: Node, format: Format) -> tuple[list[Node], list[str]]:
    """List the nodes that have words of their own, in runs or in attributes, and those words."""
    passages, texts, pending = [], [], [root]
    while pending:
        node = pending.pop()
        strings = [
            each for key in format.text_keys(node) if isinstance(each := node.attribute(key), str)
        ]
        if own_text(node).strip() or any(
            each.type in format.inline_types for each in node.children
        ):
            strings.append(text_of(node))
        else:
            pending += elements(node)
        if strings:
            passages.append(node)
            texts.append("\0".join(strings))
    return passages, texts
