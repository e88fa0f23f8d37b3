"""The study kit: from a study.toml to a run's folder, and from that folder to a report's cells.

`protocol` reads a study and builds its design: `patches` or `workspaces`. A design says what each
cell sends and how it is graded. `running` runs the cells, and `storage` keeps the lock and the
journal. `results` reads those two back for `report`, and `publication` exports the report.
"""
