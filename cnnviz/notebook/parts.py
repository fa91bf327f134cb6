"""What travels between a widget and the handlers: requests, sockets and their answers, cut into parts."""

from typing import Literal, NamedTuple, NotRequired, TypedDict


class Head(TypedDict):
    id: int  # of the request or socket, within one view
    kind: Literal["request", "socket", "start", "data", "close", "leave"]
    method: NotRequired[str]  # a request's
    address: NotRequired[str]  # its path and query, or a socket's
    length: NotRequired[int]  # of its body
    status: NotRequired[int]  # of the answer that starts
    type: NotRequired[str]  # and its content type
    more: NotRequired[bool]  # this data goes on in the next part


class Part(NamedTuple):
    view: str  # a widget may be on show in several places, each with a drawing of its own
    head: Head
    data: bytes = b""
