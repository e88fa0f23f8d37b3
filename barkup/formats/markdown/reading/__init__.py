"""Reads Markdown text into nodes.

pulldown-cmark decides what the text means, and says where each part of it stands. The reader walks
those events with a cursor, and gives every byte that the cursor passes to one node's source. It is
built in layers, each a subclass of the one before: `builder`, `inlines`, `blocks` and `events`.
"""
