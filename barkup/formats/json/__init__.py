"""The formats that are stored as JSON."""
