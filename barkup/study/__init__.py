"""Studies: protocol, lock, journal, runner, subjects and graders."""
