"""One check in front of every route, Streamlit's included.

On loopback the only visitor is the owner, and the danger is another site open in their browser.
Listening more widely, a visitor also needs the code from the printed link.
"""

import re
import secrets
import zlib
from functools import cached_property
from html import escape
from http.cookies import SimpleCookie
from pathlib import Path
from urllib.parse import quote, urlsplit

import streamlit as st
from starlette.datastructures import MutableHeaders
from starlette.requests import HTTPConnection
from starlette.responses import HTMLResponse, PlainTextResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send
from starlette.websockets import WebSocketClose

from cnnviz.server.access.rules import Access, access, base_path, is_loopback
from cnnviz.storage.workspace import OWNER, Workspace

WORKSPACE = "cnnviz-workspace"
JOIN_PAGE = Path(__file__).with_name("join.html").read_text("utf-8")
_HOST = re.compile(r"(?:\[([0-9a-f:.]+)\]|([a-z0-9._-]+))(?::\d+)?")
_VISITOR = re.compile(r"[0-9a-f]{32}")
_PROXIED = ("forwarded", "x-forwarded-for", "x-forwarded-host", "x-forwarded-proto", "x-real-ip", "via")


def _matches(given: str | None, secret: str | None) -> bool:
    return secret is not None and secrets.compare_digest((given or "").encode(), secret.encode())


def _is_from_here(request: HTTPConnection, name: str) -> bool:
    """A proxy on this machine connects from loopback too, on behalf of others."""
    direct = not any(header in request.headers for header in _PROXIED)
    return direct and is_loopback(name) and request.client is not None and is_loopback(request.client.host)


def _join_page(request: HTTPConnection, trouble: str) -> str:
    """Its form carries the rest of the link along."""
    fields = (
        f'<input type="hidden" name="{escape(name)}" value="{escape(value)}">'
        for name, value in request.query_params.items()
        if name not in ("code", "key")
    )
    return JOIN_PAGE.replace("{trouble}", trouble).replace("{link}", "".join(fields))


class Guard:
    """ASGI middleware. A request that gets through has `scope["workspace"]` set."""

    def __init__(self, app: ASGIApp) -> None:
        self.app = app
        self.health = f"{base_path()}/_stcore/health"
        self.unused = f"{base_path()}/_stcore/upload_file"  # it would keep files in memory, with no limit

    @cached_property
    def access(self) -> Access:
        """Left until the server has started, since an error in making a middleware is never shown."""
        return access()

    def cookie_name(self, secret: str) -> str:
        """Cookies ignore ports, and one machine may run two servers."""
        public = self.access.public
        return f"cnnviz-{secret}-{zlib.crc32(public.encode()) if public else st.get_option('server.port')}"

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan" or (scope["type"], scope["path"]) == ("http", self.health):
            return await self.app(scope, receive, send)

        request, cookies = HTTPConnection(scope), dict[str, str]()

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                self.protect(MutableHeaders(scope=message), request, cookies)
            await send(message)

        if response := self.intercept(request, cookies):
            answer = response if scope["type"] == "http" else WebSocketClose(1008)
            return await answer(scope, receive, send_with_headers)
        await self.app(scope, receive, send_with_headers)

    def intercept(self, request: HTTPConnection, cookies: dict[str, str]) -> Response | None:
        """The answer to give in place of the app's, if there is one. It adds the cookies to be set."""
        host, origin = request.headers.get("host", "").lower(), request.headers.get("origin")
        name, own = _HOST.fullmatch(host), (f"http://{host}", f"https://{host}")
        if not name or (origin is not None and origin.lower() not in own):
            return PlainTextResponse("cnnviz does not answer requests from other sites.", 403)
        if request.scope["path"].startswith(self.unused):
            return PlainTextResponse("Not found", 404)
        here = _is_from_here(request, name[1] or name[2])

        if here and _matches(request.query_params.get("key"), self.access.key):
            cookies[self.cookie_name("key")] = request.query_params["key"]
            return self.onward(request)
        if here and (
            not self.access.wide or _matches(request.cookies.get(self.cookie_name("key")), self.access.key)
        ):
            request.scope["workspace"] = OWNER
            return self.onward(request) if self.access.wide and "code" in request.query_params else None
        if not self.access.wide:
            return PlainTextResponse("This cnnviz answers only on its own machine, at localhost.", 403)
        return self.receive_visitor(request, cookies)

    def receive_visitor(self, request: HTTPConnection, cookies: dict[str, str]) -> Response | None:
        # Cookies belong to a host name, so a name that a stranger points here has no code.
        code, given = self.access.code, request.query_params.get("code")
        joining = given is not None and (
            _matches(given, code) or _matches(re.sub(r"\W", "", given).lower(), code)
        )
        if code and not (joining or _matches(request.cookies.get(self.cookie_name("code")), code)):
            page = _join_page(request, "That is not the code." if given else "")
            return HTMLResponse(page, 403, {"Cnnviz-Join": "1"})  # so an open page can ask for the code too

        if not _VISITOR.fullmatch(visitor := request.cookies.get(WORKSPACE, "")):
            visitor = cookies[WORKSPACE] = secrets.token_hex(16)
        request.scope["workspace"] = Workspace(visitor)
        if code and joining:
            cookies[self.cookie_name("code")] = code
        return self.onward(request) if given is not None else None

    def onward(self, request: HTTPConnection) -> Response:
        """Take a secret out of the address bar, from where it would go into every copied link."""
        query = request.url.remove_query_params(["code", "key"]).query
        path = quote("/" + request.scope["path"].lstrip("/"))  # with no host, it holds behind any proxy
        return RedirectResponse(f"{path}?{query}" if query else path, 303)

    def protect(self, headers: MutableHeaders, request: HTTPConnection, cookies: dict[str, str]) -> None:
        """Set the cookies, and have the browser itself refuse to load anything from another host."""
        host = request.headers.get("host", "").lower()
        sockets = f"ws://{host} wss://{host}" if _HOST.fullmatch(host) else ""
        own = f"'self' 'unsafe-inline' 'unsafe-eval' data: blob: {sockets}"
        headers["Content-Security-Policy"] = f"default-src {own}; frame-ancestors 'self'"
        headers["Referrer-Policy"] = "same-origin"
        headers.setdefault("Cache-Control", "no-cache")
        public = urlsplit(self.access.public or "")
        secure = "; Secure" if (public.scheme, public.netloc) == ("https", host) else ""
        for cookie in SimpleCookie(cookies).values():
            headers["Cache-Control"] = "no-store"  # or a proxy might hand the cookie to someone else
            rules = f"Max-Age={365 * 24 * 3600}; Path={base_path() or '/'}; HttpOnly; SameSite=Lax{secure}"
            headers.append("Set-Cookie", f"{cookie.OutputString()}; {rules}")
