"""The base of every format that is stored as JSON, and tree JSON.

A file is parsed by Python's own `json`, and each node keeps a `JsonSource`: its old value, and the
way to that value's text. A format says what one node is as JSON, and `text/jsonsplice.py` writes
only what differs from the source. An inverse carries a node's own text as a template.
"""
