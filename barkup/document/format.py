"""A file format, as the rest of barkup sees it.

A format has three parts. `Syntax` reads and writes bytes, `ContentModel` says what its nodes can
hold, and the methods here tidy and check a document after the last operation of a patch.
"""

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

from barkup.document.content_model import ContentModel
from barkup.document.effects import Change, Outcome
from barkup.document.issues import Issue, Violation
from barkup.document.nodes import first_difference
from barkup.document.syntax import Syntax
from barkup.errors import BarkupError
from barkup.text.wording import quote

if TYPE_CHECKING:
    from barkup.document.document import Document
    from barkup.document.suggestions import Suggestions
    from barkup.patch.draft import Draft
    from barkup.patch.policy import Policy


class Format(Syntax, ContentModel):
    """One kind of file. A subclass needs only a `name`, `sniff`, `read` and `write`."""

    has_comments = False
    """Whether every document of the format takes comments, so that a model is offered `comment`."""

    def settle(self, draft: "Draft") -> None:
        """Tidy the draft: indent new elements, join runs, bring each changed `source` up to date.

        The nodes in `draft.verbatim` were put back as they once were, and must stay so.
        """

    def check(self, outcome: Outcome, policy: "Policy") -> Iterable[Violation | Issue]:
        """Say why an edit must not be saved. The applier finds the operation behind a violation."""
        return self.review(outcome.before, outcome.after, outcome.changes, policy)

    def review(
        self, before: "Document", after: "Document", changes: Sequence[Change], policy: "Policy"
    ) -> Iterable[Issue]:
        """Object to an edit, as a user's own format may. By default the file must read back."""
        fault = self.misreading(after)
        # A format that cannot read back even what it has just read is no fault of the patch's.
        if fault is None or self.misreading(before):
            return ()
        place = after.path(fault.node_id), fault.node_id
        return [Issue(fault.code, fault.reason, fault.message, *place, hint=fault.hint)]

    def misreading(self, document: "Document") -> Violation | None:
        """Write the whole document, read it again, and give the first place where it differs."""
        node, cause = document.root, "would read back as something else"
        try:
            again = self.read(self.encode(document), document.grammar)
        except (BarkupError, ValueError, TypeError, LookupError) as error:
            cause = f"could not be saved and read again ({quote(str(error))})"
        else:
            if (differing := first_difference(document.root, again.root)) is None:
                return None
            node = differing
        message = f"In the {self.name} format, this {quote(node.type)} {cause}."
        return Violation("invalid-child", "reads-back-otherwise", message, node.id)

    def warnings(self, outcome: Outcome) -> Iterable[Violation]:
        """List the likely mistakes that only this format can see. Each has the code `warning`."""
        return ()

    def suggestions(self) -> "Suggestions | None":
        """Say how the format stores tracked changes and comments, if it has them."""
        return None

    def steps(self, before: "Document", after: "Document") -> list[dict[str, object]]:
        """Give the steps by which a live editor turns one version into the other."""
        raise BarkupError(
            f"Only a ProseMirror or Tiptap document has steps, and this one is {self.name}. "
            "For a text editor, use text_edits."
        )


class TreeFormat(Format):
    """A format of typed nodes with ids, names and attributes, and no text."""

    has_text, has_names, saves_ids = False, True, True
