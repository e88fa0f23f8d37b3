"""The part of a prompt that asks for quoted edits.

It is kept short, and asks for blocks as plain text. Small models did worse with more commands, with
worked examples, and with the same edits inside JSON.
"""

from barkup.document.document import Document

_BLOCKS = """\
You edit a file. Reply with one block for each change, like these two:

<<<<<<< SEARCH
the text to change, copied from the file
=======
the text to put in its place
>>>>>>> REPLACE

<<<<<<< SEARCH
text to delete
=======
>>>>>>> REPLACE

The SEARCH text must occur exactly once in the file, so include enough around the change. It can \
be part of a line, or several lines. Blocks are applied in order. To insert, search for the text \
beside the place and repeat it in the replacement. To move, delete in one block and insert in \
another. To change every match, end the block with >>>>>>> REPLACE all"""
_LARGE_PARTS = """\
Only to move, copy or remove a large part without retyping it, send a JSON patch instead:
{example}
A target is {targets}. The place is "before" or "after"."""
_IN_PROSE = {
    "example": '[{"op":"move","id":"section=Prices","after":"section=Hours"},'
    '{"op":"remove","id":"text=some of its words"}]',
    "targets": "section= and a heading, for all under it, or text= and words of one block",
}
_IN_DATA = {
    "example": '[{"op":"move","id":"path=/steps/2","before":"path=/steps/0"},'
    '{"op":"remove","id":"path=/jobs/lint"}]',
    "targets": "path= and a JSON Pointer",
}
_COMMENTS = """\
To comment on words and not change them, as in a review, send a JSON patch:
[{"op":"comment","find":"words that occur once","text":"your comment"}]"""
_LARGE = 2000
"""In a shorter text, nothing is too large to retype."""


def blocks_guide(document: Document, length: int) -> str:
    """Explain quoted edits for a document whose text has `length` characters."""
    format = document.format
    parts = [_BLOCKS]
    if length >= _LARGE and not format.takes_only_quotes:
        parts.append(_LARGE_PARTS.format(**(_IN_DATA if format.has_any_key else _IN_PROSE)))
    if format.is_binary and format.guide:
        parts.append(format.guide)  # Such a file has no text of its own that a model would know.
    storage = format.suggestions()
    if format.has_comments or (storage and storage.has_comments(document)):
        parts.append(_COMMENTS)
    return "\n\n".join(parts)
