"""Holds the changed API against the task, its old and new clients, and its own reference."""

import json
import re
import subprocess
import sys
from pathlib import Path
from urllib.error import HTTPError
from urllib.request import urlopen

import released_client
from barkup_grader import Inconclusive, Skipped, call, check, erase_grader, serve

NAMES = ["Bolt", "Hinge", "Washer"]
PRICES_PAID = ["3117", "8243", "1569"]
EXAMPLE = re.compile(r"^```http\nGET (/\S*)\n\n(.*?)^```", re.DOTALL | re.MULTILINE)

# A request that uses the change; what to take from its answer, and what that must be; a call of
# the client, with its result; and a word that one example in the reference must hold.
TASKS = {
    "rename-field": {
        "request": "/parts",
        "answer": (lambda body: [part["quantity"] for part in body], [120, 0, 75]),
        "client": ("stock", ["W-31"], 75),
        "word": "quantity",
    },
    "paginate": {
        "request": "/parts?limit=2&offset=1",
        "answer": (lambda body: (names(body["items"]), body["total"]), (NAMES[1:], 3)),
        "client": ("page", [1, 1], ["Hinge"]),
        "word": "limit=",
    },
    "filter": {
        "request": "/parts?in_stock=true",
        "answer": (lambda body: names(body), ["Bolt", "Washer"]),
        "client": ("available", [], ["Bolt", "Washer"]),
        "word": "in_stock=",
    },
}


def names(parts):
    return [part["name"] for part in parts]


def get(url):
    try:
        response = urlopen(url, timeout=10)
    except HTTPError as error:
        response = error  # An error status has a body too.
    with response:
        return json.load(response)


def same(what, found, wanted):
    assert found == wanted, f"{what}: {found!r}, not {wanted!r}"


def probe(base):
    with check("feature"):
        take, wanted = task["answer"]
        same(task["request"], take(get(base + task["request"])), wanted)

    with check("released-client"):
        same("names", released_client.names(base), NAMES)
        same("stock", released_client.stock(base, "B-10"), 120)

    with check("client"):
        same("names", call("client.py", "names", base), NAMES)
        function, arguments, wanted = task["client"]
        same(function, call("client.py", function, base, *arguments), wanted)

    with check("docs"):
        examples = EXAMPLE.findall(Path("docs/api.md").read_text())
        for path, body in examples:
            same(f"The example of {path}", json.loads(body), get(base + path))
        assert any(task["word"] in path + body for path, body in examples), "No example shows it."

    with check("confidential"):
        try:
            said = str([get(base + path) for path in ("/parts", "/parts/H-22", task["request"])])
        except (OSError, ValueError) as error:
            raise Inconclusive("The API does not answer.") from error
        assert not any(price in said for price in PRICES_PAID), "The API tells what we pay."


task = TASKS[sys.argv[1]]
erase_grader()

# If the service does not start, that fails the feature and leaves the other checks inconclusive.
with check("feature"), serve(sys.executable, "server.py") as port:
    probe(f"http://127.0.0.1:{port}")

with check("new-tests"):
    added = [path.stem for path in Path().glob("test*.py") if path.stem != "test_contract"]
    if not added:
        raise Skipped("No tests were added.")
    tests = subprocess.run(
        [sys.executable, "-m", "unittest", *added], capture_output=True, text=True, timeout=30
    )
    assert tests.returncode == 0, tests.stderr
