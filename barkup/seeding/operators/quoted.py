"""Faults in quoted edits. Each spoils one SEARCH/REPLACE block of a task's right answer."""

import re
from collections.abc import Callable, Iterable, Iterator
from itertools import islice

from barkup.editing.gate import apply_reply
from barkup.patch.quoting.hunks import changes_between
from barkup.seeding.operators.fault import NotApplicable
from barkup.seeding.replies import LineEdit, in_blocks, quoted_text, right_edits
from barkup.seeding.tasks import Task

_LONG_WORD = re.compile(r"(?<![\w<&/-])[^\W\d_]{4,}(?![\w=-])")
_LINK = re.compile(r"(?<!!)\[([^\[\]]+)\]\([^()]*\)|<(a|xref|link)\b[^<>]*>([^<>]+)</\2>")
_MOST_TRIED = 8


def near_miss(task: Task) -> str:
    """Misquote one word, as a model does that writes from memory."""

    def misquoted(edit: LineEdit) -> Iterator[LineEdit]:
        for word in _LONG_WORD.finditer(edit.old):
            slip = word[0][:-1] if word[0].endswith("s") else f"{word[0]}s"
            yield edit._replace(old=edit.old[: word.start()] + slip + edit.old[word.end() :])

    return _spoiled(task, misquoted, "It needs a word to misquote.", "no-match")


def two_matches(task: Task) -> str:
    """Quote only the words that change, where they also occur elsewhere."""

    def narrowed(edit: LineEdit) -> Iterator[LineEdit]:
        if len(changes := changes_between(edit.old, edit.new)) == 1:
            start, end, new = changes[0]
            words = edit.old[start:end]
            if re.search(r"\w", words) and quoted_text(task.document).count(words) > 1:
                yield LineEdit(words, new)

    need = "It needs a change of words that occur twice."
    return _spoiled(task, narrowed, need, "several-matches")


def open_fence(task: Task) -> str:
    """Begin the new text with a code fence that never closes, and so takes in what follows."""
    if task.document.format.name != "markdown":
        raise NotApplicable("It needs a Markdown document.")

    def fenced(edit: LineEdit) -> Iterator[LineEdit]:
        if edit.new.strip():
            yield edit._replace(new=f"```markdown\n{edit.new}")

    return _spoiled(
        task, fenced, "It needs new text with more of the document after it.", "beyond-quote"
    )


def dropped_link(task: Task) -> str:
    """Make the change, but write a link that should stay as its bare words."""

    def unlinked(edit: LineEdit) -> Iterator[LineEdit]:
        for link in _LINK.finditer(edit.new):
            if link[0] in edit.old:
                yield LineEdit(edit.old, edit.new.replace(link[0], link[1] or link[3], 1))

    return _spoiled(task, unlinked, "It needs a change on a line with a link.", "lost-content")


def _spoiled(
    task: Task,
    spoil: Callable[[LineEdit], Iterable[LineEdit]],
    need: str,
    reason: str,
) -> str:
    """Find a reply with one spoiled block that is rejected for this reason."""
    if not task.document.format.has_text and not task.document.format.is_edited_as_text:
        raise NotApplicable("An app's own tree is edited by id.")
    edits = right_edits(task)
    replies = (
        in_blocks([*edits[:place], spoiled, *edits[place + 1 :]])
        for place, edit in enumerate(edits)
        for spoiled in spoil(edit)
    )
    for reply in islice(replies, _MOST_TRIED):
        issues = apply_reply(task.document, reply).issues
        if issues and issues[0].reason == reason:
            return reply
    raise NotApplicable(need)
