"""A patch's JSON Schema, made from the operations' declarations.

`patch` describes every valid shape. `strict` keeps to what providers can hold a model to, as a tool
or as structured output, and the reply reader turns what that makes a model send into a patch.
"""

from barkup.editing.schema.patch import patch_schema
from barkup.editing.schema.strict import TOOL_NAME, reply_schema, tool_definition

__all__ = ["TOOL_NAME", "patch_schema", "reply_schema", "tool_definition"]
