"""Any YAML, with its comments, quoting, anchors and layout kept.

The reader cuts the file into one `Spelling` for each entry, and the writer joins them again. After
a patch, `layout` spells what is new and `excerpt` reads the edited places back. What it reads
becomes their spelling, so that a document in memory is always what its saved file would give, and
an inverse holds for both.
"""
