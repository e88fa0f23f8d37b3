"""Finds the one patch in a model's raw reply.

It never completes a reply that was cut off, chooses between two different patches, takes a
fragment out of broken JSON or alters a value. docs/reference/replies.md lists what it does accept.
"""

from barkup.editing.reply.reader import Reading, apply_in, apply_reply, read_in, read_reply

__all__ = ["Reading", "apply_in", "apply_reply", "read_in", "read_reply"]
