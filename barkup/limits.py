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
"""The largest patch file. An inverse holds what it restores twice, so it can be very large."""
ISSUES = 100
"""The most issues that are reported at once."""
ALIASED_VALUES = 1_000_000
"""The most values that the aliases of a YAML file may expand to."""
ARCHIVE_ENTRIES = 10_000
"""The most entries in the zip archive of a Word file."""
UNPACKED_BYTES = 256 * 2**20
"""The most that all the entries of a Word file may unpack to."""
PART_TAGS = 5_000_000
"""The most XML tags in one part of a Word file."""
WORD_DEPTH = 60
"""How deeply a Word file's tables, content controls and text boxes may be nested."""
