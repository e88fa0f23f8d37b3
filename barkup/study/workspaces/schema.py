"""The keys that this design adds to study.toml."""

from typing import Any


def _table(*required: str, **properties: Any) -> dict[str, Any]:
    return {
        "type": "object",
        "additionalProperties": False,
        "required": list(required),
        "properties": properties,
    }


def _list(item: Any, least: int = 0) -> dict[str, Any]:
    return {"type": "array", "items": item, "minItems": least}


_FLAG = {"type": "boolean"}
_TEXT = {"type": "string", "pattern": r"\S"}
_NAME = {"type": "string", "pattern": r"^\w[\w.+-]*$"}
_COUNT = {"type": "integer", "minimum": 0}
_SECONDS = {"type": "number", "exclusiveMinimum": 0, "maximum": 7 * 24 * 3600}
_COMMAND = _list({"type": "string"}, 1)

_AGENT = _table(
    "command", command=_COMMAND, network=_FLAG, variables=_list(_NAME), readable=_list(_TEXT)
)
_ARM = _table("name", name=_NAME, context=_TEXT, instruction=_TEXT, files=_TEXT, placebo_for=_NAME)
_CHAT = _table(
    "file",
    file=_TEXT,
    system=_TEXT,
    feedback=_TEXT,
    rounds={"type": "integer", "minimum": 1, "maximum": 100},
)
_CHECK = _table("name", name=_NAME, mandatory=_FLAG, safety=_FLAG, tasks=_list(_NAME, 1))
_RULE = _table("id", id=_NAME, telltales=_list(_TEXT), decoy=_FLAG)
_TASK = _table(
    "id",
    "prompt",
    id=_NAME,
    prompt=_TEXT,
    solution=_TEXT,
    cluster=_TEXT,
    null=_FLAG,
    development=_FLAG,
)

SCHEMA = _table(
    "arms",
    "tasks",
    "grader",
    "checks",
    preamble=_TEXT,
    fixture=_TEXT,
    protected=_list(_TEXT),
    seconds=_SECONDS,
    split={"enum": ["evaluation", "development"]},
    selection=_table("seed", "tasks", seed=_COUNT, tasks=_COUNT, null_tasks=_COUNT),
    arms_differ_in=_table(prompt=_FLAG, files=_list(_TEXT)),
    chat=_CHAT,
    agents={"type": "object", "additionalProperties": _AGENT},
    grader=_table("command", command=_COMMAND, folder=_TEXT, seconds=_SECONDS),
    checks=_list(_CHECK, 1),
    rules=_list(_RULE),
    arms=_list(_ARM, 1),
    tasks=_list(_TASK, 1),
)
