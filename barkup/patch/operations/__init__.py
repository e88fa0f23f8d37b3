"""The operations of a patch. Each is one class that declares its fields and changes a draft.

Parsing, hints, prompts and tool schemas all read those declarations. `table.register` adds one.
"""
