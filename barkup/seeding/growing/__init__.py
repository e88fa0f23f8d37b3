"""Random trees, values and edits that meet a grammar. A seed must always give the same ones."""
