"""Requests from other programs: the lines of `apply --batch`, and an agent's tool calls.

`lines` answers a request that brings its own document and keeps no state. `folder` answers for
files, and remembers of each `OpenFile` what the agent has seen and done. Both read through
`recent`, so that a document which was just seen or written is not parsed again.
"""
