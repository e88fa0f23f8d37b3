"""Every number in a report.

`groups` sorts the cells by model and arm, and their tasks into independent units: a cluster, or a
task that is in none. Tests, intervals, bounds, gates and predictions all count those units, so
that neither a repeated draw nor a near-copy of a task adds evidence.
"""
