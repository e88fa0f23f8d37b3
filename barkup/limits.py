"""Sizes past which barkup refuses quickly instead of working for long."""

DOCUMENT_BYTES = 64 * 2**20
NODES = 1_000_000
"""The most nodes in one document."""
DEPTH = 200
"""How deeply nodes, or the parts of an attribute's value, may be nested."""
OPERATIONS = 10_000
"""The most operations in one patch."""
REPLY_BYTES = 8 * 2**20
PATCH_BYTES = 2**30
"""An inverse holds what it restores twice, in escapes, so it can be many times its document."""
ISSUES = 100
"""The most issues that are reported at once."""
ALIASED_VALUES = 1_000_000
"""The most values that the aliases of a YAML file may expand to."""
