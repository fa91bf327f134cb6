"""A local web server for download code to try itself on. It can be made to misbehave."""

import ssl
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        server, fault = self.server, self.server.fault
        if self.path.startswith("/moved/"):
            return self.begin(302, {"Location": self.path.removeprefix("/moved")})
        server.asked.append(name := self.path.lstrip("/"))
        server.starts.append(wanted := int(self.headers.get("Range", "0").strip("bytes=-")))
        if isinstance(fault, int) or name not in server.files:
            return self.send_error(fault if name in server.files else 404)
        body, start = server.files[name], wanted if server.ranges else 0
        if start >= len(body):
            return self.send_error(416)
        if fault == "hang up":
            return
        if fault == "web page":
            body, start = b"\n<!DOCTYPE html><title>Sign in</title>", 0
        headers = {"Content-Length": len(body) - start} if server.lengths and fault != "flood" else {}
        if start:
            headers["Content-Range"] = f"bytes {start}-{len(body) - 1}/{len(body)}"
        self.begin(206 if start else 200, headers)
        half = body[: len(body) // 2]
        sent = {"stall": half, "truncate": half, "corrupt": body[::-1], "flood": body + bytes(10**6)}
        with suppress(ConnectionError):
            self.wfile.write(sent.get(fault, body)[start:][: server.most])
        if fault == "stall":
            server.over.wait(20)

    def begin(self, status, headers):
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, str(value))
        self.end_headers()

    def log_message(self, *_):
        pass


@contextmanager
def serving(files, certificate=None):
    """Yields the server, which notes each request's file in `asked` and its first byte in `starts`.

    Set its `fault` to a status, or to hang up, stall, truncate, corrupt, flood or web page. Set `most` to
    drop each connection after that many bytes, `ranges` to False to ignore where a request asks to start,
    and `lengths` to False to send no Content-Length.
    """
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.files, server.asked, server.starts, server.over = files, [], [], threading.Event()
        server.fault, server.most, server.ranges, server.lengths = None, None, True, True
        server.url = f"{'https' if certificate else 'http'}://127.0.0.1:{server.server_port}"
        if certificate:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(certificate)
            server.socket = context.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=[0.02]).start()
        try:
            yield server
        finally:
            server.over.set()
            server.shutdown()
