"""Statistics and reports over a flat table of cells."""
