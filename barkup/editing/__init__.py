"""What a model sees and says. Nothing here does I/O or reads a clock."""
