"""Finds the one patch in a model's raw reply.

It never completes a reply that was cut off, chooses between two different patches, takes a
fragment out of broken JSON or alters a value. docs/reference/replies.md lists what it does accept.

`scan` finds the JSON in the text, with `literal` to read its looser spellings. `candidates` says
which pieces could be the patch, `tidy` undoes what a tool's schema makes a model send, and `reader`
puts those steps together.
"""

from barkup.editing.reply.reader import ReplyContent, read_reply

__all__ = ["ReplyContent", "read_reply"]
