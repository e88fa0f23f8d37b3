"""A run's folder, which holds a lock and a journal.

The `terms` are all that decides a result. The `lock` stores them, and `registration` holds each
later command to them. The `journal` is a file of `events` that only grows, and `history` replays it
into the state of every cell. An amendment may make results stale: see `registration`.
"""
