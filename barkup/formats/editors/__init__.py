"""The JSON that rich-text editors store. Each editor is described by a subclass of `Editor`.

`reading.py` makes nodes of a file by that description, and `Editor.stored` is the way back. After a
patch, `tidy.py` stores the edited nodes as the editor would. Then `review.py` refuses what the
editor would not load, or would read as something else. `rules.py` has the rules of an editor as it
comes. Where a description is silent, `schema.py` infers from the document what its editor expects.
"""
