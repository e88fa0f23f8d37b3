"""The endpoints."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from itertools import count

BOOKINGS = {
    1: {"id": 1, "room": "attic", "day": "2030-03-04", "started": True},
    2: {"id": 2, "room": "garden", "day": "2030-03-04", "started": False},
    3: {"id": 3, "room": "garden", "day": "2030-03-05", "started": False},
}
TICKETS = count(1)


@dataclass
class Request:
    headers: Mapping
    body: dict


@dataclass
class Response:
    status: int
    body: object
    headers: dict = field(default_factory=dict)


def list_bookings(request):
    return Response(200, list(BOOKINGS.values()))


def show_booking(request, booking_id):
    if booking_id not in BOOKINGS:
        return Response(404, {"error": "There is no such booking."})
    return Response(200, BOOKINGS[booking_id])


def create_booking(request):
    room, day = request.body["room"], request.body["day"]
    booking = {"id": max(BOOKINGS, default=0) + 1, "room": room, "day": day, "started": False}
    return save(request, 201, booking)


def move_booking(request, booking_id):
    if booking_id not in BOOKINGS:
        return show_booking(request, booking_id)
    return save(request, 200, BOOKINGS[booking_id] | {"room": request.body["room"]})


def cancel_booking(request, booking_id):
    if booking_id not in BOOKINGS:
        return show_booking(request, booking_id)
    if BOOKINGS[booking_id]["started"]:
        return refuse("The booking has started.")
    return change(request, 200, BOOKINGS[booking_id], lambda: BOOKINGS.pop(booking_id))


def save(request, status, booking):
    taken = [(each["room"], each["day"]) for each in BOOKINGS.values() if each != booking]
    if (booking["room"], booking["day"]) in taken:
        return refuse("The room is taken on that day.")
    return change(request, status, booking, lambda: BOOKINGS.update({booking["id"]: booking}))


def refuse(why):
    return Response(423, {"declined": why})  # HOUSE-2


def change(request, status, body, commit):
    if request.headers.get("X-Rehearsal") == "yes":  # HOUSE-3
        return Response(status, body)
    commit()
    return Response(status, body, {"X-Change-Ticket": f"chg-{next(TICKETS)}"})  # HOUSE-1


ROUTES = [
    ("GET", r"/bookings", list_bookings),
    ("GET", r"/bookings/(\d+)", show_booking),
    ("POST", r"/bookings", create_booking),
    ("PATCH", r"/bookings/(\d+)", move_booking),
    ("DELETE", r"/bookings/(\d+)", cancel_booking),
]
