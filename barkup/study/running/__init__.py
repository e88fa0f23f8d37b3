"""Running the cells that a run's folder still lacks.

The `runner` checks the lock and starts a `pool` of threads. A thread runs one cell at a time, on
this machine or on a `cluster`. Every call to a model and every result goes through the `recorder`,
which writes it to the journal first, so a run that is stopped at any point can resume.
"""
