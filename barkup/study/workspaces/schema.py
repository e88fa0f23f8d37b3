"""The keys that this design adds to study.toml."""

from barkup.study.schema import COUNT, TEXT, by_name, table


def _list(item: object, least: int = 0) -> dict[str, object]:
    return {"type": "array", "items": item, "minItems": least}


_FLAG = {"type": "boolean"}
_WORDS = {"type": "string", "pattern": r"\S"}
_NAME = {"type": "string", "pattern": r"^\w[\w.+-]*$"}
_NUMBER = {"type": "integer", "minimum": 0}
_SECONDS = {"type": "number", "exclusiveMinimum": 0}
_CAP = {**COUNT, "maximum": 2**30}
_COMMAND = _list({"type": "string"}, 1)

_AGENT = {"command": _COMMAND, "network": _FLAG, "variables": _list(_NAME), "readable": _list(TEXT)}
_ARM = {"name": _NAME, "context": TEXT, "instruction": TEXT, "files": TEXT, "placebo_for": _NAME}
_CHAT = {"file": TEXT, "system": TEXT, "feedback": TEXT, "rounds": COUNT}
_CHECK = {"name": _NAME, "mandatory": _FLAG, "safety": _FLAG, "tasks": _list(_NAME, 1)}
_GRADER = {"command": _COMMAND, "folder": TEXT, "seconds": _SECONDS}
_RULE = {"id": _NAME, "telltales": _list(_WORDS), "decoy": _FLAG}
_SELECTION = {"seed": _NUMBER, "tasks": _NUMBER, "null_tasks": _NUMBER}
_TASK = {
    "id": _NAME,
    "prompt": _WORDS,
    "solution": TEXT,
    "cluster": TEXT,
    "null": _FLAG,
    "development": _FLAG,
}

SCHEMA = table(
    {
        "preamble": TEXT,
        "fixture": TEXT,
        "protected": _list(TEXT),
        "seconds": _SECONDS,
        "limits": table(dict.fromkeys(("memory_mb", "processes", "file_mb"), _CAP)),
        "split": {"enum": ["evaluation", "development"]},
        "selection": table(_SELECTION, ["seed", "tasks"]),
        "arms_differ_in": table({"prompt": _FLAG, "files": _list(TEXT)}),
        "chat": table(_CHAT, ["file"]),
        "agents": by_name(table(_AGENT, ["command"])),
        "grader": table(_GRADER, ["command"]),
        "checks": _list(table(_CHECK, ["name"]), 1),
        "rules": _list(table(_RULE, ["id"])),
        "arms": _list(table(_ARM, ["name"]), 1),
        "tasks": _list(table(_TASK, ["id", "prompt"]), 1),
    },
    ["arms", "tasks", "grader", "checks"],
)
