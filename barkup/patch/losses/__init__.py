"""Finds the damage that a valid patch can do.

`assets` finds lost links, images and notes, `references` finds links that lost their target, and
`writing` finds stand-ins and other text that was not meant letter by letter. A program is warned of
these. `patch.damage` refuses them in a reply, with the other warnings, unless the loss is meant.
"""
