"""Requests from other programs: the lines of `apply --batch`, and an agent's tool calls.

`lines` answers a request that brings its own document and keeps no state. `mcp` declares the
tools, and `folder` keeps an `OpenFile`, with its session, for each file that an agent names.
 Both read through
`recent`, so that a document which was just seen or written is not parsed again.
"""
