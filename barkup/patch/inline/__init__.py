"""Finds and changes words, whether formatting is an element around them or a mark on them.

A `Passage` lays a subtree's runs end to end, and `finding` gives places in that text. `replacing`
and `wrapping` turn a change at such a place back into runs. `strings` does the same for words in
attributes, and `plain` checks new words for markup.
"""
