"""From text to nodes.

pulldown-cmark decides what the text means, and says where each part of it stands. The reader walks
those events with a cursor, and gives every byte that the cursor passes to one node's source.
"""
