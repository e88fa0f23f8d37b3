"""Gives a source to whatever a patch made, changed or moved.

`attributes`, `shapes` and `phrases` first bring the tree into the one form that Markdown reads
back. `layout` then walks down to the edited nodes, and has the other modules spell each kind of
block in the file's own style.
"""
