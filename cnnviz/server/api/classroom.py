"""The page that a class joins from."""

from typing import Any
from urllib.parse import urlsplit

import segno

from cnnviz import zoo
from cnnviz.server.access import limits
from cnnviz.server.access.rules import access, is_loopback
from cnnviz.server.handlers import Handler, json_handler
from cnnviz.server.messages import Message
from cnnviz.storage.workspace import OWNER, Workspace


def invitation(asked: Message, workspace: Workspace) -> dict[str, Any] | None:
    """Whoever can ask this has been let in, and so has the code already."""
    if not (way := access()).classroom:
        return None
    return {
        "address": way.address(),
        "onlyHere": is_loopback(urlsplit(way.address()).hostname or ""),
        "code": way.code,
        "link": way.link(),
        "qr": segno.make_qr(way.link()).svg_data_uri(light="#fff", omitsize=True),
        "students": limits.SOCKETS.visitors,
        "offered": list(zoo.offered()),
        "owner": workspace == OWNER,
    }


HANDLERS: dict[str, Handler] = {"invitation": json_handler(Message, invitation)}
