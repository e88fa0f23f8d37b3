"""Reads and edits any YAML file, and keeps its comments, quoting, anchors and layout.

The reader cuts the file into one `EntrySpelling` for each entry, and the writer joins them again.
After a patch, `settling` spells what is new and `excerpt` reads the edited places back. Those
places then take the spellings that they were read with. So a document in memory is always what its
saved file would give, and an inverse applies to both.
"""
