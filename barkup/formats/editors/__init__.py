"""The JSON that editors store: each is a short description, a subclass of `Editor`.

`reading` makes nodes of a file by its description, and `Editor.stored` is the way back. After a
patch, `tidy` stores the edited nodes as the editor would, and `review` reads each of them back.
Where a description is silent, `schema` infers from the document what its editor expects.
"""
