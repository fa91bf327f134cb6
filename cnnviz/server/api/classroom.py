"""Where a class finds the server, for the links that the lecturer copies."""

from typing import Any

from cnnviz.server.access.rules import access
from cnnviz.server.handlers import Handler, json_handler
from cnnviz.server.messages import Message
from cnnviz.storage.workspace import OWNER, Workspace


def invitation(asked: Message, workspace: Workspace) -> dict[str, Any] | None:
    if not access().classroom:
        return None
    return {"address": access().address(), "owner": workspace == OWNER}


HANDLERS: dict[str, Handler] = {"invitation": json_handler(Message, invitation)}
