"""What a document is: immutable nodes, an index of their ids, and the format that read them.

Versions of a document share every subtree that an edit left alone, so `is` tells what changed.
"""
