"""How the server was started: who may come in, and by which links."""

import ipaddress
import os
import secrets
import socket
from dataclasses import dataclass
from functools import cache
from typing import Any
from urllib.parse import quote, urlsplit

from cnnviz.errors import CnnvizError
from cnnviz.storage import files
from cnnviz.storage.workspace import home

LETTERS = "abcdefghjkmnpqrstuvwxyz23456789"  # none that looks like another from the back of a room
EVERYWHERE = (None, "", "0.0.0.0", "::")


def _option(name: str) -> Any:
    import streamlit  # only now, since a notebook's widget has the same handlers and no Streamlit

    return streamlit.get_option(name)


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def base_path() -> str:
    return f"/{_option('server.baseUrlPath').strip('/')}".rstrip("/")


def public_url(typed: str) -> str:
    """With a slash at its end, and with nothing after that."""
    try:
        parts = urlsplit(typed.strip())
        if (
            parts.scheme in ("http", "https")
            and parts.hostname
            and not (parts.query or parts.fragment or parts.username)
        ):
            host = parts.netloc.lower().removesuffix(":443" if parts.scheme == "https" else ":80")
            return f"{parts.scheme}://{host}{parts.path.rstrip('/')}/"
    except ValueError:
        pass
    raise CnnvizError("A public address starts with http:// or https://, as in https://school.example/cnn/")


def _own_address() -> str:
    """This machine's address on its network. Aiming a UDP socket picks the route, and sends nothing."""
    try:
        with socket.socket(type=socket.SOCK_DGRAM) as probe:
            probe.connect(("192.0.2.1", 9))
            return str(probe.getsockname()[0])
    except OSError:
        return socket.gethostname()


def _kept(name: str, fresh: str) -> str:
    """A secret that outlasts a restart, and that replicas on one volume share."""
    path = home() / name
    files.write_once(path, fresh.encode())
    try:
        return path.read_text("utf-8").strip() or fresh
    except (OSError, UnicodeDecodeError) as error:
        raise CnnvizError(f"{path} cannot be read. Delete it, and a new one will be made.") from error


@dataclass(frozen=True)
class Access:
    wide: bool  # other machines may reach it, so every browser is a visitor
    classroom: bool
    public: str | None  # its address behind a proxy
    code: str | None  # that visitors need
    key: str | None  # that makes a browser on this machine the owner's, in a classroom

    def address(self, host: str | None = None) -> str:
        """Where others find it or, given a host, its own port there."""
        if self.public and host is None:
            return self.public
        listening = _option("server.address")
        if listening in EVERYWHERE:
            listening = host or (_own_address() if self.classroom else socket.gethostname())
        scheme = "https" if _option("server.sslCertFile") else "http"
        name = f"[{listening}]" if ":" in listening else listening
        return f"{scheme}://{name}:{_option('server.port')}{base_path()}/"

    def link(self, host: str | None = None) -> str:
        return self.address(host) + (f"?code={quote(self.code, safe='')}" if self.code else "")

    @property
    def lecturers_link(self) -> str | None:
        here = self.address("localhost")
        return (
            f"{here}class?key={self.key}" if self.key and is_loopback(urlsplit(here).hostname or "") else None
        )


@cache  # Streamlit reloads its settings when a file changes, but keeps listening as it was
def access() -> Access:
    classroom, public = os.environ.get("CNNVIZ_CLASSROOM") == "1", os.environ.get("CNNVIZ_PUBLIC_URL")
    wide = classroom or bool(public) or not is_loopback(_option("server.address") or "")
    if not wide or os.environ.get("CNNVIZ_NO_CODE") == "1":
        code = None
    elif not (code := os.environ.get("CNNVIZ_CODE")):
        short = "".join(secrets.choice(LETTERS) for _ in range(8))
        code = _kept("join-code", short) if classroom else secrets.token_urlsafe(12)
    key = _kept("lecturer-key", secrets.token_urlsafe(16)) if classroom else None
    return Access(wide, classroom, public_url(public) if public else None, code, key)
