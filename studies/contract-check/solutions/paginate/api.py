"""The endpoints. Each gives a status and a body."""

import json
from pathlib import Path

PARTS = json.loads(Path(__file__).with_name("parts.json").read_text())


def answer(path, query):
    if path == "/parts":
        return list_parts(query)
    for part in PARTS:
        if path == f"/parts/{part['sku']}":
            return 200, public(part)
    return 404, {"error": "Not found."}


def list_parts(query):
    parts = [public(part) for part in PARTS]
    if "limit" not in query:
        return 200, parts  # Version 1.0 of the client expects the whole list.
    limit, offset = query["limit"], query.get("offset", "0")
    if not (limit.isdecimal() and offset.isdecimal()):
        return 400, {"error": "limit and offset are whole numbers."}
    return 200, {"items": parts[int(offset) :][: int(limit)], "total": len(parts)}


def public(part):
    return {"sku": part["sku"], "name": part["name"], "qty": part["qty"]}
