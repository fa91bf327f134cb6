"""What a page's script is told of its visitor, and how often it may run."""

import asyncio

import pytest
from starlette.datastructures import Headers

from cnnviz.server.access import limits
from cnnviz.server.access.page_socket import WORKSPACE_HEADER, PageSocket, visitors_present, workspace_in
from cnnviz.storage.workspace import OWNER, Workspace
from tests.harness import awaited

ANN, BOB = Workspace("a" * 32), Workspace("b" * 32)


async def open_page(workspace, streamlit, headers=()):
    async def receive():
        return {"type": "websocket.receive", "bytes": b""}

    scope = {"type": "websocket", "path": "/_stcore/stream", "headers": [*headers], "workspace": workspace}
    await PageSocket(streamlit)(scope, receive, None)


@pytest.mark.parametrize("workspace", [OWNER, ANN])
def test_a_script_hears_the_guards_choice_whatever_the_browser_claims(workspace):
    heard = []

    async def streamlit(scope, receive, send):
        heard.extend(map(workspace_in, Headers(scope=scope).getlist(WORKSPACE_HEADER)))

    claims = [(WORKSPACE_HEADER.lower().encode(), name.encode()) for name in ("owner", BOB.visitor)]
    awaited(open_page(workspace, streamlit, claims))
    assert heard == [workspace]


def test_a_visitor_counts_once_and_only_while_a_page_is_open():
    waiting, counts = [ANN, ANN, OWNER, BOB], []

    async def streamlit(scope, receive, send):
        counts.append(visitors_present())
        if waiting:
            await open_page(waiting.pop(0), streamlit)

    awaited(open_page(OWNER, streamlit))
    assert (counts, visitors_present()) == ([0, 1, 1, 1, 2], 0)


def test_a_visitors_pages_share_one_rate(monkeypatch):
    waits = []

    async def sleep(seconds):
        waits.append(round(seconds / 1000))

    async def streamlit(scope, receive, send):
        await receive()

    monkeypatch.setattr(limits, "SCRIPT_RATE", limits.Rate(1 / 1000, burst=2))
    monkeypatch.setattr(asyncio, "sleep", sleep)
    for workspace in (ANN, ANN, ANN, ANN, BOB, OWNER):
        awaited(open_page(workspace, streamlit))
    assert waits == [0, 0, 1, 2, 0, 0]
