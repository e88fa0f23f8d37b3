"""Nodes, grammars, operations and documents. Nothing here does I/O or reads a clock."""
