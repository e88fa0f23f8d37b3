"""The operations that change a node's words, or the formatting on them."""

from barkup.document.effects import Change
from barkup.document.format import Format
from barkup.document.html_names import shown_as_html
from barkup.document.issues import Refusal
from barkup.document.nodes import ENTITY, TEXT, Node, elements, fields_key, own_text, text_of, walk
from barkup.patch.draft import Draft
from barkup.patch.inline.passage import is_inline, new_runs
from barkup.patch.inline.plain import check_plain
from barkup.patch.operations.base import Fields, Operation, Vocabulary, optional, required
from barkup.patch.payload import checked_type, new_attributes
from barkup.text.values import check_text
from barkup.text.wording import listing, quote


class OnText(Operation):
    """An operation on the words of the node `id`."""

    id: str = required("id")

    @classmethod
    def is_offered(cls, format: Format) -> bool:
        return format.has_text and not format.has_any_key


class ReplaceText(OnText):
    name = "replace-text"
    summary = (
        'Replace words that occur once in a node, keeping their formatting. Add "all":true for '
        'every match, or "occurrence":2 for the second'
    )
    synonyms = ("replace-all", "rename", "edit-text", "update-text")
    find: str = required("string")
    words: str = required("string", "with")
    every: bool | None = optional("flag", "all")
    occurrence: int | None = optional("count")

    @classmethod
    def is_offered(cls, format: Format) -> bool:
        return True

    @classmethod
    def example(cls, words: Vocabulary) -> Fields:
        return {"id": "a1", "find": "old words", "with": "new words"}

    def apply(self, draft: Draft) -> Change:
        from barkup.patch.inline.replacing import replace_words

        if self.every and self.occurrence is not None:
            message = '"all" and "occurrence" cannot both be given.'
            raise Refusal("malformed-field", message, node_id=self.id, hint="Leave one out.")
        node, words = draft.subtree(self.id), check_text(self.words)
        change = replace_words(node, self.find, words, draft, bool(self.every), self.occurrence)
        if change.key is None:
            check_plain(words, self.find, change.node_id, draft)
        return change._replace(op=self.name)


class SetText(OnText):
    name, destructive = "set-text", True
    summary = "Replace all of a node's text, and its inline markup, with plain text"
    text: str = required("string")

    def apply(self, draft: Draft) -> Change:
        node, text = _with_text(draft, self.id), check_text(self.text)
        if not draft.format.holds_text(node, draft):
            raise Refusal(
                "no-text",
                f"The {quote(node.type)} node {quote(node.id)} holds no text of its own.",
                node_id=node.id,
                hint="Name the node inside it that holds the words, or use replace-text.",
            )
        check_plain(text, text_of(node), node.id, draft)
        old, blocks = _apart_from_blocks(node, draft)
        words = [child for child in old.children if child.type == TEXT]
        marks = {tuple(map(fields_key, run.marks)) for run in words}
        # Formatting that covers all the words stays, but a model is told that none does.
        is_uniform = len(marks) == 1 and not (draft.from_model and words[0].marks)
        replaced = [run for element in walk(old) for run in element.children]
        runs = new_runs(draft, text, replaced, words[0] if is_uniform else None)
        if text != text_of(old) or len(words) < len(old.children) or (words and not is_uniform):
            draft.set_children(node.id, [*_among_comments(old, list(runs)), *blocks])
        lost = {child.type for child in elements(old)}
        if not is_uniform:
            lost.update(mark.type for run in words for mark in run.marks)
        if lost:
            message = f"The new text has no {listing(map(quote, sorted(lost)))}, as the old had."
            draft.warn("dropped-markup", message, node.id, "replace-text keeps markup.")
        return self.change(node.id, text_of(old), text)


class OnInline(OnText):
    """An operation on formatting, which is offered only where a format has some."""

    @classmethod
    def is_offered(cls, format: Format) -> bool:
        return format.has_text and bool(format.has_marks or format.inline_types)


class WrapText(OnInline):
    name, summary = "wrap-text", "Put bold, a link or other inline markup around words"
    overwrites = False
    find: str = required("string")
    type: str = required("string")
    attributes: Fields | None = optional("attributes")

    @classmethod
    def example(cls, words: Vocabulary) -> Fields:
        return {"id": "a1", "find": "old words", "type": words.inline}

    def apply(self, draft: Draft) -> Change:
        from barkup.patch.inline.wrapping import wrap_words

        node = _with_text(draft, self.id)
        type_name, attributes = checked_type(self.type), new_attributes(self.attributes or {})
        return wrap_words(node, self.find, type_name, attributes, draft)._replace(op=self.name)


class UnwrapText(OnInline):
    name, summary = "unwrap-text", "Take bold, a link or other inline markup off words"
    overwrites = False
    synonyms = ("remove-mark", "remove-link", "unmark", "unset-mark", "unbold", "unlink", "unwrap")
    find: str = required("string")
    type: str = required("string")

    @classmethod
    def example(cls, words: Vocabulary) -> Fields:
        return WrapText.example(words)

    def apply(self, draft: Draft) -> Change:
        from barkup.patch.inline.wrapping import unwrap_words

        node = _with_text(draft, self.id)
        unwrap_words(node, self.find, self.type, draft)
        wrapper = Node("", self.type, children=(Node("", TEXT, text=self.find),))
        return self.change(node.id, wrapper, self.find)


def _with_text(draft: Draft, node_id: str) -> Node:
    """Give a subtree, or refuse if the format has no runs of text."""
    node = draft.subtree(node_id)
    if not draft.format.has_text:
        message = "This document has no text, only attributes."
        raise Refusal("no-text", message, node_id=node_id, hint="Use set-attribute.")
    return node


def _apart_from_blocks(node: Node, draft: Draft) -> tuple[Node, list[Node]]:
    """Split a node into its own text and the blocks nested under that, such as an item's list."""
    format, children = draft.format, node.children
    nests, has_words = shown_as_html(format).nests_blocks, bool(own_text(node).strip())

    def is_nested(child: Node) -> bool:
        if nests:
            return child.type not in format.inline_types
        if not has_words and child.type in format.paragraph_types:
            return False
        is_list = child.type.lower().endswith("list")
        return is_list or not is_inline(child.type, format, has_words)

    first = next((at for at, each in enumerate(children) if each.id and is_nested(each)), None)
    if first is None or not (nests or any(text_of(each).strip() for each in children[:first])):
        return node, []
    later_words = [each for each in children[first:] if not each.id and text_of(each).strip()]
    blocks = [each for each in children[first:] if each.id or not text_of(each).strip()]
    return node.with_children((*children[:first], *later_words)), blocks


def _among_comments(node: Node, runs: list[Node]) -> list[Node]:
    """Put new runs among a node's comments, which stay, at the place where the old words began."""
    children = node.children
    first = next((at for at, each in enumerate(children) if text_of(each).strip()), len(children))
    before, after = (
        [run for run in side if not run.id and run.type not in (TEXT, ENTITY)]
        for side in (children[:first], children[first:])
    )
    return [*before, *runs, *after]
