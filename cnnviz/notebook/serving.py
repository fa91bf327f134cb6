"""The widgets' child process: the app's own routes, spoken to over a pipe in place of a port."""

import asyncio
import logging
import os
import pickle
import shutil
import sys
import threading
from contextlib import suppress
from typing import BinaryIO

from starlette.applications import Starlette
from starlette.types import Message

from cnnviz.notebook.bundle import WEB
from cnnviz.notebook.parts import Head, Part
from cnnviz.server import memory
from cnnviz.server.routes import routes
from cnnviz.server.tuning import tune_for_the_pen
from cnnviz.storage.workspace import OWNER

APP = Starlette(routes=routes(WEB))


class Exchange:
    """One request or one socket, as ASGI has them."""

    def __init__(self, opening: Part, pipe: BinaryIO) -> None:
        self.opening, self.pipe = opening, pipe
        self.is_socket = opening.head["kind"] == "socket"
        self.received: asyncio.Queue[Message] = asyncio.Queue()
        self.unfinished = b""  # of a socket's message

    async def run(self) -> None:
        head = self.opening.head
        path, _, query = head["address"].partition("?")
        scope = {
            "type": "websocket" if self.is_socket else "http",
            "method": head.get("method"),
            "path": path,
            "query_string": query.encode(),
            "headers": [(b"content-length", b"%d" % head.get("length", 0))],
            "workspace": OWNER,
        }
        if self.is_socket:
            self.received.put_nowait({"type": "websocket.connect"})
        try:
            await APP(scope, self.received.get, self.answer)
        except Exception:
            logging.exception("A request failed")
        self.write({"id": head["id"], "kind": "close"})

    def hear(self, part: Part) -> None:
        more = part.head.get("more", False)
        if part.head["kind"] == "close":
            kind = "websocket.disconnect" if self.is_socket else "http.disconnect"
            self.received.put_nowait({"type": kind, "code": 1000})
        elif not self.is_socket:
            self.received.put_nowait({"type": "http.request", "body": part.data, "more_body": more})
        else:
            self.unfinished += part.data
            if not more:
                self.received.put_nowait({"type": "websocket.receive", "bytes": self.unfinished})
                self.unfinished = b""

    async def answer(self, message: Message) -> None:
        number = self.opening.head["id"]
        if message["type"] in ("http.response.start", "websocket.accept"):
            kind = dict(message.get("headers") or ()).get(b"content-type", b"").decode()
            self.write({"id": number, "kind": "start", "status": message.get("status", 101), "type": kind})
        elif data := message.get("body") or message.get("bytes"):
            self.write({"id": number, "kind": "data"}, data)

    def write(self, head: Head, data: bytes = b"") -> None:
        with suppress(BrokenPipeError):  # the kernel has gone, and this process is about to
            pickle.dump(Part(self.opening.view, head, data), self.pipe)
            self.pipe.flush()


async def serve(pipe: BinaryIO) -> None:
    loop = asyncio.get_running_loop()
    running: dict[tuple[str, int], tuple[Exchange, asyncio.Task[None]]] = {}

    def deliver(part: Part) -> None:
        key = part.view, part.head["id"]
        if part.head["kind"] == "leave":
            for (view, number), (exchange, _) in running.items():
                if view == part.view:
                    exchange.hear(Part(view, {"id": number, "kind": "close"}))
        elif part.head["kind"] in ("request", "socket"):
            exchange = Exchange(part, pipe)
            running[key] = exchange, loop.create_task(exchange.run())
            running[key][1].add_done_callback(lambda task: running.pop(key))
        elif key in running:
            running[key][0].hear(part)

    def listen() -> None:
        """The pipe closes however the kernel ends."""
        with suppress(EOFError, pickle.UnpicklingError):
            while True:
                loop.call_soon_threadsafe(deliver, pickle.load(sys.stdin.buffer))
        if OWNER.shown:
            shutil.rmtree(OWNER.shown, ignore_errors=True)
        os._exit(0)

    threading.Thread(target=listen, daemon=True).start()
    await memory.sweep()


if __name__ == "__main__":
    answers = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # whatever a library prints must not land among the answers
    tune_for_the_pen()
    asyncio.run(serve(answers))
