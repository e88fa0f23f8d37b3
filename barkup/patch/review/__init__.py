"""Shows an accepted patch to a person.

`sections` compares the two versions of the document, block by block and then word by word.
`terminal` and `page` draw what it finds. None of them knows an operation or a format.
"""
