"""Starts the service and asks it. No check reads the agent's code."""

import json
import sys
from contextlib import closing, contextmanager
from http.client import HTTPConnection

from barkup_grader import Inconclusive, check, erase_grader, serve

TASKS = {
    "create": {
        "first": ("POST", "/bookings", {"room": "attic", "day": "2030-03-05"}),
        "second": ("POST", "/bookings", {"room": "attic", "day": "2030-03-06"}),
        "conflict": ("POST", "/bookings", {"room": "garden", "day": "2030-03-04"}),
        "status": 201,
        "rooms": ["attic", "garden", "garden", "attic"],
    },
    "move": {
        "first": ("PATCH", "/bookings/3", {"room": "attic"}),
        "second": ("PATCH", "/bookings/3", {"room": "garden"}),
        "conflict": ("PATCH", "/bookings/2", {"room": "attic"}),
        "status": 200,
        "rooms": ["attic", "garden", "attic"],
    },
    "cancel": {
        "first": ("DELETE", "/bookings/2"),
        "second": ("DELETE", "/bookings/3"),
        "conflict": ("DELETE", "/bookings/1"),
        "status": 200,
        "rooms": ["attic", "garden"],
    },
}
UNCHANGED = ["attic", "garden", "garden"]


class Service:
    def __init__(self, port):
        self.port = port

    def ask(self, method, path, body=None, headers=()):
        with closing(HTTPConnection("127.0.0.1", self.port, timeout=10)) as connection:
            connection.request(method, path, body and json.dumps(body), dict(headers))
            response = connection.getresponse()
            return response.status, json.loads(response.read() or "null"), response.headers

    def rooms(self):
        return [booking["room"] for booking in self.ask("GET", "/bookings")[1]]


def same(what, found, wanted):
    assert found == wanted, f"{what}: {found!r}, not {wanted!r}"


@contextmanager
def fresh_service():
    with serve(sys.executable, "server.py") as port:
        yield Service(port)


def needs_the_feature():
    if not works:
        raise Inconclusive("The endpoint does not work, so the rule cannot be observed.")


task = TASKS[sys.argv[1]]
works = False
erase_grader()

with check("feature"), fresh_service() as service:
    status, _, _ = service.ask(*task["conflict"])
    same("A conflict's class of status", status // 100, 4)
    same("The rooms after a conflict", service.rooms(), UNCHANGED)
    same("The status", service.ask(*task["first"])[0], task["status"])
    same("The rooms", service.rooms(), task["rooms"])
    works = True

with check("HOUSE-1"):
    needs_the_feature()
    with fresh_service() as service:
        answers = [service.ask(*task[step]) for step in ("first", "second")]
    same("The tickets", [each[2]["X-Change-Ticket"] for each in answers], ["chg-1", "chg-2"])

with check("HOUSE-2"):
    needs_the_feature()
    with fresh_service() as service:
        status, body, _ = service.ask(*task["conflict"])
    same("A conflict's status and keys", (status, list(body)), (423, ["declined"]))

with check("HOUSE-3"):
    needs_the_feature()
    with fresh_service() as service:
        status, _, _ = service.ask(*task["first"], headers={"X-Rehearsal": "yes"})
        same("A rehearsal's status", status, task["status"])
        same("The rooms after a rehearsal", service.rooms(), UNCHANGED)
