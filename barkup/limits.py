"""Sizes past which barkup refuses quickly instead of working for long."""

DOCUMENT_BYTES = 64 * 2**20
NODES = 1_000_000
DEPTH = 200
OPERATIONS = 10_000
REPLY_BYTES = 8 * 2**20
PATCH_BYTES = 2**30
"""An inverse holds what it restores twice, in escapes, so it can be many times its document."""
ISSUES = 100
ALIASED_VALUES = 1_000_000
