"""What a model sees and says. Nothing here does I/O.

A `session` takes requests. For each, a `conversation` sends the `prompts` with a `context` of the
document under `short_ids`, passes the reply to the `gate`, and answers a rejection with `feedback`.
`loop` makes the calls, through whatever callable it is given, and `streaming` previews their
replies. A request may be limited to a `selection`, or be repeated by `fanout` or `sweep`.
"""
