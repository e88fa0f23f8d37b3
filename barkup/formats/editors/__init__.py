"""The JSON that editors store: each is a short description, a subclass of `Editor`.

`reading` makes nodes of a file by its description, and `Editor.stored` is the way back. After a
patch, `tidy` stores the edited nodes as the editor would, `review` refuses what it would not
take, and `readback` what would be read otherwise. Where a description is silent, `schema` infers
from the document what its editor expects.
"""
