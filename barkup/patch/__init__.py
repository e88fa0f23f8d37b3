"""Applies a patch, whole or not at all.

Each operation changes a `Draft` through a few primitives, and the draft records every one as an
effect. The policy, staleness, blame, warnings and the inverse read those effects and never an
operation's name, so a new operation is guarded as soon as it exists.
"""
