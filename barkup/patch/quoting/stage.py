"""A run of operations that edit a file's own text. The file is read again once, after the last."""

from collections.abc import Sequence
from functools import cached_property

from barkup import limits
from barkup.document.effects import Change, Outcome
from barkup.document.issues import Refusal
from barkup.document.nodes import Node
from barkup.document.syntax import Span
from barkup.patch.draft import Draft
from barkup.patch.policy import Guard
from barkup.patch.quoting.matching import Quote, Replacement, not_found, replacements
from barkup.patch.quoting.pairing import Side
from barkup.patch.quoting.reach import Overreach
from barkup.patch.quoting.rereading import Rereading, reread
from barkup.patch.quoting.splicing import EditedText
from barkup.patch.size import too_large
from barkup.text.collector import collector_paused


class TextStage:
    """The text of one document, with the edits that have been made to it so far."""

    def __init__(self, draft: Draft) -> None:
        self.draft, self.document = draft, draft.original
        self._edited = EditedText(draft.format.file_text(self.document))
        self.encoding = draft.format.file_encoding(self.document)
        self.is_verbatim = False
        """Whether an inverse is putting back what the file once held, which needs no checking."""

    @property
    def text(self) -> str:
        return self._edited.text

    @property
    def is_edited(self) -> bool:
        return self._edited.text is not self._edited.original

    @cached_property
    def _side(self) -> Side:
        return Side(self.document, self._edited.original)

    def find(self, wanted: Quote, within: Sequence[Node]) -> list[Replacement]:
        """List what a quote replaces, in the whole text or `within` a run of siblings."""
        if not wanted.new.isascii():
            wanted = wanted._replace(new=self.draft.format.spelled(wanted.new, self.document))
        line_of, loosely = self._edited.original_line, self.draft.from_model
        return replacements(self.text, wanted, self._extent(within), line_of, loosely=loosely)

    def not_found(self, old: str, within: Sequence[Node]) -> Refusal:
        return not_found(self.text, old, self._extent(within), self._edited.original_line)

    def apply(self, edits: list[Replacement], change: Change) -> None:
        """Make one operation's replacements, and note its change at the node that holds them."""
        if len(self.text) + sum(len(each.text) for each in edits) > 2 * limits.DOCUMENT_BYTES:
            raise too_large()
        start, end = (self._edited.original_place(each) for each in (edits[0].start, edits[-1].end))
        node = self._side.holder(_without_space(self._edited.original, Span(start, end)))
        self._edited.apply(edits, self.draft.op_index)
        self.draft.changes.append(change._replace(node_id=node.id, op_index=self.draft.op_index))

    @collector_paused()
    def finish(self, guard: Guard | None) -> Outcome:
        """Read the edited text. A refusal names the operation and the line that it is about."""
        edited, draft = self._edited, self.draft
        if edited.text == edited.original:
            return Outcome(
                self.document, self.document, (), draft.changes, set(), set(), edits_text=True
            )
        if draft.format.caveat and not self.is_verbatim:
            draft.note(draft.format.caveat)
        checks_reach = not (self.is_verbatim or draft.format.takes_only_quotes)
        try:
            new = reread(self.document, edited.text, self.encoding)
            rereading = Rereading(self._side, new, edited, checks_reach=checks_reach)
        except Refusal as refusal:
            raise self._blamed(refusal) from None
        try:
            outcome = rereading.outcome(draft)
            if guard:
                guard.check(self.document.root.id)
        except Refusal as refusal:
            draft.op_index = rereading.author_of(refusal.issue.node_id or "")
            raise
        return outcome._replace(verbatim=outcome.touched) if self.is_verbatim else outcome

    def lines(self) -> dict[int, int]:
        """Give, by operation, the first line of the original text that it quoted."""
        lines: dict[int, int] = {}
        line, done = 1, 0
        for splice in self._edited.quoted():
            line += self._edited.original.count("\n", done, splice.old.start)
            done = splice.old.start
            lines |= {index: line for index in splice.op_indices if index not in lines}
        return lines

    def _blamed(self, refusal: Refusal) -> Refusal:
        """Blame a fault of the whole text on the nearest edit before it, or else on the last."""
        quoted = self._edited.quoted()
        if isinstance(refusal, Overreach):
            quoted = [each for each in quoted if each.old.start <= refusal.place] or quoted[:1]
        self.draft.op_index = max(quoted[-1].op_indices)
        return refusal

    def _extent(self, nodes: Sequence[Node]) -> Span:
        if not nodes:
            return Span(int(self.text.startswith("\ufeff")), len(self.text))
        spans = self._side.spans
        return self._edited.present(Span(spans[nodes[0].id].start, spans[nodes[-1].id].end))


def _without_space(text: str, span: Span) -> Span:
    words = text[span.start : span.end]
    start = span.end - len(words.lstrip())
    return Span(start, start + len(words.strip())) if words.strip() else span
