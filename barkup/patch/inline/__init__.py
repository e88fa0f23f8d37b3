"""Finding and changing words, whether formatting is an element around them or a mark on them.

`Passage` lays a subtree's runs end to end. `finding` gives places in that text, `pieces` the words
that differ there, and `replacing` and `unwrapping` turn those back into runs.
"""
