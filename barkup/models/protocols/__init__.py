"""The HTTP protocols. Each says what to post and how to read the answer; `remote` posts it."""
