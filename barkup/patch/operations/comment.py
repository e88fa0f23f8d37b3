"""The operation `comment`, which remarks on some words and changes none."""

from barkup.document.effects import Change
from barkup.document.format import Format
from barkup.document.issues import Refusal
from barkup.document.suggestions import no_comments
from barkup.patch.draft import Draft
from barkup.patch.operations.base import Fields, Operation, Vocabulary, optional, required
from barkup.text.values import check_text


class Comment(Operation):
    name, summary = "comment", "Comment on words that occur once, without changing them"
    synonyms = ("add-comment", "annotate", "reply")
    overwrites, in_place = False, True
    id: str | None = optional("id")
    find: str | None = optional("string")
    text: str = required("string")

    @classmethod
    def is_offered(cls, format: Format) -> bool:
        return format.has_comments

    @classmethod
    def example(cls, words: Vocabulary) -> Fields:
        return {"id": "a1", "find": "old words", "text": "Is this right?"}

    def apply(self, draft: Draft) -> Change:
        if (storage := draft.format.suggestions()) is None:
            raise no_comments(draft)
        if self.id is None and self.find is None:
            raise Refusal("missing-field", 'A comment needs "find", with the words that it is on.')
        if not self.text.strip():
            raise Refusal("malformed-field", 'A comment needs a "text" that is not empty.')
        node = draft.node(self.id or draft.original.root.id)
        storage.comment(draft, node.id, self.find, check_text(self.text))
        return self.change(node.id, after=self.text)
