"""Requests from other programs: the lines of `apply --batch`, and an agent's tool calls.

`lines` answers a request that brings its own document. It reads through `recent`, so that a
document which was just seen or written is not parsed again. `proposals` has the actions for a live
editor, and `policies` adds a line's limits to the command's.

`mcp` declares the tools, and a `Folder` carries them out. That keeps an `OpenFile` for each file
that the agent has used, and the bytes that an undo needs. `paths` says which files are served.
`pages`, `finding` and `differences` write the answers of `view`, `find` and `apply`.
"""
