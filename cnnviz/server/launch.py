"""Starting the server, and printing its link."""

import asyncio
import gc
import os
import sys
import threading
import webbrowser
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path
from urllib.parse import unquote, urlsplit

import click
import segno
from streamlit.web import cli as streamlit_cli

from cnnviz import zoo
from cnnviz.classroom import records
from cnnviz.errors import CnnvizError
from cnnviz.server import memory, models, no_delay
from cnnviz.server.access import framing
from cnnviz.server.access.keys import LECTURERS_VARIABLE
from cnnviz.server.access.rules import Access, access, is_classroom, public_url
from cnnviz.server.live.room import ROOM
from cnnviz.server.messages import Subject
from cnnviz.server.placement import PLACEMENT
from cnnviz.server.scheduler import SCHEDULER
from cnnviz.server.tuning import tune_for_the_pen
from cnnviz.storage import files, leftovers
from cnnviz.storage.workspace import OWNER, home
from cnnviz.zoo import shown

_OPEN_BROWSER = "_CNNVIZ_OPEN_BROWSER"
TIDY_SECONDS = 600


def launch(host: str | None, port: int | None, open_browser: bool) -> None:
    """Do what `streamlit run app.py` does."""
    package = Path(__file__).parents[1]
    top_level = package / "_app" if (package / "_app").is_dir() else package.parent  # a wheel, or a checkout
    arguments = ["run", str(top_level / "app.py")]
    arguments += [f"--server.address={host}"] if host else []
    arguments += [f"--server.port={port}"] if port is not None else []
    if public := os.environ.get("CNNVIZ_PUBLIC_URL"):
        arguments.append(f"--server.baseUrlPath={unquote(urlsplit(public_url(public)).path).strip('/')}")
    if open_browser:
        os.environ[_OPEN_BROWSER] = "1"
    try:
        streamlit_cli.main(arguments, prog_name="cnnviz", standalone_mode=False)
    except click.Abort:  # Ctrl+C is how it is meant to end
        pass
    except OSError as error:
        raise CnnvizError(f"Cannot listen on {host or 'this machine'}: {error.strerror}.") from error


def announce_class(way: Access) -> str:
    if way.is_discreet:
        print(f"Students join at {way.address()}" + (" with the code on the Class page." if way.code else ""))
    else:
        print(f"Students join at {way.link()}")
        segno.make_qr(way.link()).terminal(compact=sys.stdout.encoding.lower() == "utf-8", border=2)
    if way.owners_link:
        print(f"Your own link, which works only on this machine: {way.owners_link}")
    link = f"{way.lecturers_page} and then {LECTURERS_VARIABLE}" if way.is_discreet else way.lecturers_link
    print(f"The lecturer's link, for any machine. Keep it from the class: {link}")
    if way.address_is_hidden:
        print(
            "These addresses are as the container sees them. The keys work with any name and port that "
            "reach it. Set CNNVIZ_PUBLIC_URL to that address, so that the QR code is right."
        )
    return way.owners_link or way.lecturers_link or way.link()


def announce() -> str:
    """Print the links, and return the one to open here."""
    way = access()
    if way.proxy_key:
        print(f"cnnviz answers JupyterHub's proxy at {way.address()}")
        return way.address()
    if way.classroom:
        return announce_class(way)
    here, elsewhere = way.link("localhost"), way.link()
    if way.public:
        here = elsewhere
    print(f"Open cnnviz at {here}")
    if elsewhere != here:
        print(f"From another machine: {elsewhere}")
    return here


def check_home() -> None:
    """A class needs a home folder that can be written. Alone, Explore and the lessons work without one."""
    try:
        files.check_folder(home())
    except CnnvizError as error:
        problem = f"{error} Set CNNVIZ_HOME to a folder that cnnviz may write in."
        if is_classroom():
            raise CnnvizError(problem) from error
        print(f"cnnviz: {problem} Until then, nothing can be trained or saved.", file=sys.stderr, flush=True)


async def keep_tidy() -> None:
    while True:
        await asyncio.to_thread(leftovers.clear)
        await asyncio.sleep(TIDY_SECONDS)


@asynccontextmanager
async def lifespan(app: object) -> AsyncIterator[None]:
    shown.end_with_caller()
    try:
        check_home()
        framing.query()  # so that a bad site or token is known now
        if access().classroom:
            records.revision()  # so that a file that cannot be used is known before the class comes
        PLACEMENT.choose()
    except CnnvizError as error:  # under `streamlit run`, where raising it would print a traceback
        print(f"cnnviz: {error}", file=sys.stderr, flush=True)
        os._exit(1)
    no_delay.set_on_every_connection()
    tune_for_the_pen()
    SCHEDULER.start()
    # The first visitor should not wait for these.
    model = models.get(Subject(model=zoo.DEFAULT), OWNER)
    models.describe(model, OWNER)
    gc.freeze()  # again, for what those have loaded
    link = announce()
    framing.announce()
    print(f"PyTorch is running on: {PLACEMENT.describe()}. Press Ctrl+C to stop.", flush=True)
    if os.environ.get(_OPEN_BROWSER):
        threading.Thread(target=webbrowser.open, args=[link], daemon=True).start()
    chores = [asyncio.create_task(chore) for chore in (memory.sweep(), keep_tidy())]
    if access().classroom:
        chores.append(asyncio.create_task(ROOM.keep_up()))
    try:
        yield
    finally:
        for chore in chores:
            chore.cancel()
        SCHEDULER.shut_down()
