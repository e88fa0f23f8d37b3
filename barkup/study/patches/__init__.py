"""Studies in which a model edits a document, and the result is compared with the right one.

The `corpus` holds the tasks, each maybe with a seeded failure. The `arms` say how the model is
asked: any setting of the correction loop, a prompt of the user's, or another of the `edits`
formats. The `design` runs a cell as that conversation, and grades every format alike.
"""

from barkup.study.patches.protocol import SCHEMA, load

__all__ = ["SCHEMA", "load"]
