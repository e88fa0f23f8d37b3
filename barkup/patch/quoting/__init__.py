"""Quoted edits: `replace` names its place by quoting the text that the model was shown.

`matching` finds a quote in a text. In a text format, `splicing` then edits the file's own text, and
the file is read again once. `pairing` says which of its nodes are the old ones, `reach` refuses an
edit that has changed more than it quoted, and `rereading` records the difference as effects. So the
guards and the grammar hold for a quoted edit as they do for any other.
"""
