"""Apply a language model's anchored patch to a structured document."""

__version__ = "0.1.0"
