"""Any JSON or YAML value as a tree of nodes.

An object or array is a node, and its key in the object above is its name. An object's scalars are
its attributes. A scalar in an array is an `item` node with a `value`, so that it has an id to be
moved or removed by. An operation may leave the tree in another shape, such as an attribute that
holds an array. `members.py` restores the shape, or refuses, before a format writes the file.
"""
