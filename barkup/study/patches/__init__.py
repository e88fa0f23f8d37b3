"""The feedback-arms design: a seeded failure, one arm's feedback, and the model's next patch."""

from barkup.study.patches.protocol import SCHEMA, load

__all__ = ["SCHEMA", "load"]
