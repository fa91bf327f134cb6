"""WebKit and Firefox, as Debian ships them. Playwright can drive only its own builds of those.

Both take WebDriver's commands: WebKit over HTTP, and Firefox over its own socket, Marionette.
"""

import json
import os
import shutil
import signal
import socket
import subprocess
from contextlib import contextmanager, suppress

import requests

from tests.browser.explore import eventually
from tests.harness import free_port

PATIENCE = 90  # seconds


class Browser:
    """`send(name, parameters)` carries one command, by Marionette's name for it."""

    def __init__(self, send, downloads):
        self.send, self.downloads = send, downloads

    def visit(self, url):
        self.send("Navigate", {"url": url})

    def evaluate(self, function, *arguments):
        return self.send("ExecuteScript", {"script": f"return ({function})(...arguments)", "args": arguments})

    def resize(self, width, height):
        self.send("SetWindowRect", {"width": width, "height": height})

    def mouse(self, *steps):
        """Each step is a point to move to, "down" or "up"."""
        actions = [
            {"type": f"pointer{step.title()}", "button": 0}
            if isinstance(step, str)
            else {"type": "pointerMove", "x": round(step[0]), "y": round(step[1]), "duration": 0}
            for step in steps
        ]
        mouse = {"type": "pointer", "id": "mouse", "parameters": {"pointerType": "mouse"}, "actions": actions}
        self.send("PerformActions", {"actions": [mouse]})


@contextmanager
def _running(command, port, home):
    """Start a program with a home folder of its own, and wait until it listens."""
    env = {name: value for name, value in os.environ.items() if not name.startswith(("XDG_", "WAYLAND_"))}
    process = subprocess.Popen(command, env=env | {"HOME": str(home)}, start_new_session=True)

    def listens():
        if process.poll() is not None:
            raise RuntimeError(f"{command} ended before it listened. Is it installed?")
        with socket.socket() as probe:
            assert probe.connect_ex(("127.0.0.1", port)) == 0, f"{command} did not start"

    try:
        eventually(listens, PATIENCE)
        yield
    finally:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGTERM)
        process.wait()


@contextmanager
def webkit(home):
    port = free_port()
    paths = {
        "Navigate": "url",
        "ExecuteScript": "execute/sync",
        "SetWindowRect": "window/rect",
        "PerformActions": "actions",
    }

    def post(path, body):
        answer = requests.post(f"http://127.0.0.1:{port}/{path}", json=body, timeout=PATIENCE)
        assert answer.ok, answer.text
        return answer.json()["value"]

    screen = ["xvfb-run", "--auto-servernum", "--server-args=-screen 0 1600x1200x24"]
    # With no GPU behind the screen, WebKit's compositor thread can crash.
    screen += ["env", "WEBKIT_DISABLE_COMPOSITING_MODE=1"]
    with _running([*screen, "WebKitWebDriver", f"--port={port}"], port, home):
        session = post("session", {"capabilities": {}})["sessionId"]
        yield Browser(lambda name, parameters: post(f"session/{session}/{paths[name]}", parameters), home)


@contextmanager
def firefox(home):
    port = free_port()
    preferences = {
        "marionette.port": port,
        "network.dns.disabled": True,  # or it calls its maker's servers
        "browser.download.folderList": 2,
        "browser.download.dir": str(home),
        "browser.download.alwaysOpenPanel": False,
    }
    (home / "user.js").write_text(
        "".join(f'user_pref("{name}", {json.dumps(value)});\n' for name, value in preferences.items())
    )
    command = [shutil.which("firefox-esr") or "firefox", "--headless", "--marionette", "--profile", home]
    with _running(command, port, home), socket.create_connection(("127.0.0.1", port), PATIENCE) as link:
        incoming = link.makefile("rb")

        def receive():
            length = b"".join(iter(lambda: incoming.read(1).strip(b":"), b""))
            return json.loads(incoming.read(int(length)))

        def send(name, parameters):
            message = json.dumps([0, 1, f"WebDriver:{name}", parameters]).encode()
            link.sendall(b"%d:%s" % (len(message), message))
            *_, error, answer = receive()
            assert not error, error
            return answer.get("value")

        receive()  # its greeting
        send("NewSession", {})
        yield Browser(send, home)
