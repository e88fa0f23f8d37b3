"""Tests, intervals and power for paired outcomes. They take numbers and know nothing of cells."""
