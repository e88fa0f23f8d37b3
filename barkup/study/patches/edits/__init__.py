"""The ways of asking a model for an edit.

barkup's `own` two, quoted and anchored, go through production's conversation. Its rivals work on
the text of the file: each says how to write its replies and how to apply one, and `text` holds the
conversation for all of them. Every format ends in a document that has passed the same grammar.
"""

from barkup.study.patches.edits import json_patch, rewrite, search_replace

PATCH = "patch"
TEXT_FORMATS = {
    "rewrite": rewrite.FORMAT,
    "json-patch": json_patch.FORMAT,
    "search-replace": search_replace.FORMAT,
}
