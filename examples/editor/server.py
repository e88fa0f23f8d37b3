"""Serves the editor to this computer alone. The document lasts as long as the process."""

import argparse
import contextlib
import json
import logging
import socket
from pathlib import Path

import recorded
import uvicorn
from room import Room
from sse_starlette import EventSourceResponse
from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles
from starlette.types import ASGIApp, Receive, Scope, Send

import barkup
from barkup.models import connect

HERE = Path(__file__).parent


def application(room: Room, model_name: str | None) -> Starlette:
    about = {"model": model_name, "offers": list(recorded.EDITS)}

    async def events(request: Request) -> Response:
        return EventSourceResponse(json.dumps(about | news) async for news in room.follow())

    async def act(request: Request) -> Response:
        try:
            match await request.json():
                case {"version": version} if version != room.version:
                    return PlainTextResponse("Someone else has typed since.", 409)
                case {"do": "type", "author": int(author), "steps": [*steps], "document": document}:
                    room.type(author, steps, document)
                case {"do": "ask", "request": str(words), "from": int(start), "to": int(end)}:
                    room.ask(words, start, end)
                case {"do": "accept", "key": str(key)}:
                    room.accept(key)
                case {"do": "reject", "key": str(key)}:
                    room.reject(key)
                case {"do": "stop"}:
                    room.stop()
                case _:
                    return PlainTextResponse("There is no such action.", 400)
        except (barkup.BarkupError, ValueError) as error:
            return PlainTextResponse(str(error), 400)
        return Response(status_code=204)

    files = Mount("/", StaticFiles(directory=HERE / "public", html=True))
    return Starlette(routes=[Route("/events", events), Route("/act", act, methods=["POST"]), files])


def only_own_page(app: ASGIApp, port: int) -> ASGIApp:
    """Refuse other sites, which could otherwise use a browser to read the text or run up a bill."""

    async def guarded(scope: Scope, receive: Receive, send: Send) -> None:
        headers = Request(scope).headers
        host = headers.get("host")
        is_own_host = host in (f"127.0.0.1:{port}", f"localhost:{port}")
        is_own_origin = headers.get("origin") in (None, f"http://{host}")
        refusal = PlainTextResponse("Only the editor's own page may call this server.", 403)
        await (app if is_own_host and is_own_origin else refusal)(scope, receive, send)

    return guarded


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", help="provider:name. Without it, recorded replies are played.")
    parser.add_argument("--base-url", help="the address of the model's server")
    parser.add_argument("--port", type=int, default=8000, help="0 takes any free port")
    options = parser.parse_args()
    if options.base_url and not options.model:
        parser.error("--base-url needs a --model.")
    try:
        model = connect(options.model, base_url=options.base_url) if options.model else None
        listener = socket.create_server(("127.0.0.1", options.port))
    except (barkup.BarkupError, OSError, OverflowError) as error:
        parser.error(str(error))

    logging.basicConfig(format="%(message)s")
    logging.getLogger("barkup.editing").setLevel(logging.INFO)
    room = Room(barkup.Session(barkup.load(HERE / "document.json"), model or recorded.model))
    _, port = listener.getsockname()
    app = only_own_page(application(room, options.model), port)
    print(f"Open http://127.0.0.1:{port} in a window or two. Ctrl+C stops the server.", flush=True)
    config = uvicorn.Config(app, log_level="warning", lifespan="off", ws="none")
    with contextlib.suppress(KeyboardInterrupt):
        uvicorn.Server(config).run([listener])


if __name__ == "__main__":
    main()
