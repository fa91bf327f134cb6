"""Switching off Nagle's algorithm, which holds each answer's body back for 40 ms.

uvloop does this by itself, but Windows has no uvloop. asyncio does it only for a socket that names TCP as
its protocol, and Streamlit's does not. Neither Streamlit nor uvicorn has a setting for it.
"""

import asyncio
import socket
from contextlib import suppress

from uvicorn.protocols.http.auto import AutoHTTPProtocol


def set_on_every_connection() -> None:
    """A WebSocket begins as an HTTP connection, so it is covered too."""
    uvicorns_own = AutoHTTPProtocol.connection_made

    def connection_made(self: asyncio.BaseProtocol, transport: asyncio.BaseTransport) -> None:
        with suppress(OSError):  # the other end has hung up already
            transport.get_extra_info("socket").setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        uvicorns_own(self, transport)

    AutoHTTPProtocol.connection_made = connection_made  # type: ignore[method-assign]
