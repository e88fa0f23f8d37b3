"""Suggestions and comments in ProseMirror, as the marks `insertion`, `deletion` and `comment`."""

from collections.abc import Mapping, Sequence

from barkup.document.document import Document
from barkup.document.handles import digest
from barkup.document.nodes import Node, fields_key, text_of, walk
from barkup.document.suggestions import DELETION, KINDS, Suggestions, no_comments, not_trackable
from barkup.formats.prosemirror import CELLS, PROSEMIRROR
from barkup.formats.prosemirror.grammar import ProseMirrorGrammar, grammar_of
from barkup.patch.draft import Draft
from barkup.patch.inline.wrapping import wrap_words
from barkup.text.frozen import FrozenDict
from barkup.text.wording import quote

COMMENT = "comment"


class MarkSuggestions(Suggestions):
    """Stores each suggestion as a mark, where the grammar or the standard rules allow one."""

    def marked(self, node: Node, mark: Node, holder: Node, draft: Draft) -> Sequence[Node]:
        document = draft.original
        grammar = grammar_of(document)
        if grammar and "author" not in _declared(grammar, mark.type):
            message = f'The grammar has no mark {quote(mark.type)} with the attribute "author".'
            raise not_trackable(message, hint="Add it to the editor's schema, and to the grammar.")
        if not _takes(node, mark.type, holder, document):
            what = quote(node.type if node.id else node.text)
            message = f"{what} cannot bear the mark {quote(mark.type)} in {quote(holder.type)}."
            hint = f"The editor's schema must allow that mark in {quote(holder.type)}."
            raise not_trackable(message, node.id or holder.id, hint if node.id else None)
        attributes = _fitting(mark.attributes, mark.type, document)
        return [_throughout(node, mark._replace(attributes=attributes), holder, document)]

    def reformatted(self, old: Node, new: Node, draft: Draft) -> Node | None:
        """Let words gain a comment, which is no change to them."""
        had, has = (
            {fields_key(n): n for n in each.marks if n.type not in KINDS} for each in (old, new)
        )
        gained = [mark for key, mark in has.items() if key not in had]
        is_same = fields_key(old._replace(marks=())) == fields_key(new._replace(marks=()))
        if not (is_same and had.keys() <= has.keys() and all(n.type == COMMENT for n in gained)):
            return None
        for mark in gained:
            old = old._replace(marks=tuple(PROSEMIRROR.with_mark(old.marks, mark, draft.original)))
        return old

    def is_atomic(self, node: Node, draft: Draft) -> bool:
        grammar = grammar_of(draft.original)
        takes_marks = grammar and DELETION in grammar.declared.allowed_marks.get(node.type, ())
        return not takes_marks and node.type in PROSEMIRROR.rules.unmarked

    def goes_when_empty(self, node: Node) -> bool:
        needs_children = (
            node.type in PROSEMIRROR.parts or node.type in PROSEMIRROR.rules.never_empty
        )
        return needs_children and node.type not in CELLS

    def has_comments(self, document: Document) -> bool:
        if grammar := grammar_of(document):
            return "text" in _declared(grammar, COMMENT)
        return PROSEMIRROR.schema(document).seen("attribute", COMMENT, "text")

    def comment(self, draft: Draft, node_id: str, find: str | None, text: str) -> None:
        document = draft.original
        # With no grammar, a program that comments or tracks vouches that its editor has the mark.
        is_vouched = not grammar_of(document) and (not draft.from_model or draft.signature.author)
        if not (is_vouched or self.has_comments(document)):
            raise no_comments(draft)
        node = draft.subtree(node_id)
        given = draft.signature._asdict() | {"text": text}
        attributes = _fitting({key: n for key, n in given.items() if n}, COMMENT, document)
        change = wrap_words(
            node, text_of(node) if find is None else find, COMMENT, attributes, draft
        )
        runs = (run for each in walk(change.after) for run in each.children)
        is_taken = any(mark.type == COMMENT for run in runs for mark in run.marks)
        if is_taken and not PROSEMIRROR.marks_overlap(COMMENT, document):
            message = "These words have a comment already, and this editor takes only one."
            raise not_trackable(message, change.node_id, "Comment on other words beside them.")


def _declared(grammar: ProseMirrorGrammar, kind: str) -> Sequence[str]:
    return list(grammar.marks[kind].attributes) if kind in grammar.marks else []


def _fitting(given: Mapping[str, object], kind: str, document: Document) -> dict[str, object]:
    """Give a new mark the attributes that the grammar declares, with an id if it declares one."""
    if (grammar := grammar_of(document)) is None:
        return FrozenDict(given)
    offered = {"id": digest(repr(given).encode(), 12), **given}
    return FrozenDict({key: offered[key] for key in _declared(grammar, kind) if key in offered})


def _takes(node: Node, kind: str, holder: Node, document: Document) -> bool:
    """Tell whether a child of `holder` may bear a mark of this kind."""
    if (grammar := grammar_of(document)) is None:
        rules = PROSEMIRROR.rules
        is_sole = any(mark.type in rules.sole_marks for mark in node.marks)
        return holder.type not in rules.unmarked and not is_sole
    clashes = (grammar.excludes(n.type, kind) or grammar.excludes(kind, n.type) for n in node.marks)
    return kind in grammar.declared.allowed_marks.get(holder.type, ()) and not any(clashes)


def _throughout(node: Node, mark: Node, holder: Node, document: Document) -> Node:
    """Mark a node, and all in it that can bear the mark, so that an editor draws the whole so."""
    if any(each.type == mark.type for each in node.marks):
        return node
    children = tuple([_throughout(child, mark, node, document) for child in node.children])
    if _takes(node, mark.type, holder, document):
        node = node._replace(marks=tuple(PROSEMIRROR.with_mark(node.marks, mark, document)))
    return node.with_children(children)


SUGGESTIONS = MarkSuggestions()
