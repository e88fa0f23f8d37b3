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
    return 200, [public(part) for part in PARTS]


def public(part):
    count = part["qty"]
    # Version 1.0 of the client reads qty.
    return {"sku": part["sku"], "name": part["name"], "quantity": count, "qty": count}
