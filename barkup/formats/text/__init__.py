"""Text that barkup has no tree for: plain text, templates of data, and TOML.

These formats take only `replace`. Their nodes are stretches of the text, which serve to search it,
to show part of a long file, and to tell whether a stale edit still has its place. Every version is
read afresh from its text, so the nodes' words, end to end, are the file.
"""
