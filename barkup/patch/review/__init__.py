"""An accepted patch, for a person to read and to keep in part.

`groups` parts a patch into changes that stand alone, by what their effects touch. `sections`
compares the two versions of the document block by block, `words` compares a block's words and
tags, and `terminal` and `page` draw what they find. None of them knows an operation or a format.
"""
