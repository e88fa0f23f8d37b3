"""Gives a source to whatever a patch made, changed or moved.

`shapes` and `phrases` first bring the tree into the one form that Markdown reads back. `layout`
then goes down the edited paths, and has each kind of block spelled in the file's own style.
"""
