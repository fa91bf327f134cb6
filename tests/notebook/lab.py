"""A real JupyterLab, for the tests and the benchmark."""

import json
import os
import re
import secrets
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import nbformat
import numpy as np
import psutil
from playwright.sync_api import expect

from tests.harness import ROOT, free_port

PATIENCE = 120_000  # milliseconds, for a start on a loaded machine
SETTINGS = {
    "@jupyterlab/apputils-extension:notification": {"fetchNews": "false", "checkForUpdates": False},
    "@jupyterlab/docmanager-extension:plugin": {"autosave": False},
    "@jupyterlab/cell-toolbar-extension:plugin": {"showToolbar": False},
}
CELL = "jupyterapp.shell.currentWidget.content.widgets[%d]"
ADD = """source => {
    const cells = jupyterapp.shell.currentWidget.model.sharedModel, at = cells.cells.length;
    cells.insertCell(at, { cell_type: "code", source, metadata: { trusted: true } });
    return at;
}"""
SHOW = """async at => {
    const notebook = jupyterapp.shell.currentWidget.content;
    notebook.activeCellIndex = at;
    notebook.deselectAll();
    await notebook.scrollToItem(at);
    await notebook.widgets[at].ready;
    notebook.widgets[at].node.dataset.cell = at;
}"""
READY = """() => {
    const kernel = window.jupyterapp?.shell.currentWidget?.sessionContext?.session?.kernel;
    return kernel?.connectionStatus === "connected" && kernel.status === "idle";
}"""


class Lab:
    """Inside `with`, it serves `folder`, with none of this user's own Jupyter settings."""

    def __init__(self, folder, application="jupyterlab", env=None):
        self.folder, self.port, self.token = Path(folder), free_port(), secrets.token_hex(8)
        self.url = f"http://127.0.0.1:{self.port}"
        self.application, self.env = application, env or {}

    def __enter__(self):
        own = {name: str(self.folder / f".{name.lower()}") for name in ("CONFIG", "DATA", "RUNTIME")}
        env = {f"JUPYTER_{name}_DIR": path for name, path in own.items()} | {
            "IPYTHONDIR": str(self.folder / ".ipython"),
            "CNNVIZ_HOME": str(self.folder / ".cnnviz"),
            "CNNVIZ_DEVICE": "cpu",
            "PYTHONPATH": str(ROOT),
        }
        for plugin, settings in SETTINGS.items():
            path = Path(own["CONFIG"], "lab/user-settings", f"{plugin.replace(':', '/')}.jupyterlab-settings")
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(json.dumps(settings))
        options = [
            *(
                "--no-browser",
                "--allow-root",
                "--ip=127.0.0.1",
                f"--port={self.port}",
                "--expose-app-in-browser",
            ),
            f"--IdentityProvider.token={self.token}",
            "--ServerApp.port_retries=0",
            "--ServerApp.jpserver_extensions=jupyter_lsp=False",
            "--LabApp.extension_manager=readonly",
            "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
        ]
        log = self.folder / ".log"
        with log.open("wb") as file:
            command = [sys.executable, "-m", self.application, *options]
            self.process = subprocess.Popen(
                command, cwd=self.folder, env=os.environ | env | self.env, stdout=file, stderr=file
            )
        deadline = time.monotonic() + PATIENCE / 1000
        while "is running at" not in log.read_text():
            if self.process.poll() is not None or time.monotonic() > deadline:
                self.process.kill()
                raise RuntimeError(f"JupyterLab did not start:\n{log.read_text()}")
            time.sleep(0.1)
        return self

    def __exit__(self, *error):
        for process in [*self.descendants, self.process]:
            with suppress(psutil.NoSuchProcess):
                process.kill()
        self.process.wait()

    @property
    def descendants(self):
        return psutil.Process(self.process.pid).children(recursive=True)

    def open(self, page, name="Untitled.ipynb", route="lab/tree"):
        if not (self.folder / name).exists():
            kernel = {"kernelspec": {"name": "python3", "display_name": "Python 3"}}
            nbformat.write(nbformat.v4.new_notebook(metadata=kernel), self.folder / name)
        page.goto(f"{self.url}/{route}/{name}?token={self.token}")
        return Notebook(page, self.folder / name).when_ready()


class Notebook:
    def __init__(self, page, path):
        self.page, self.path = page, path

    def when_ready(self):
        self.page.wait_for_function(READY, timeout=PATIENCE)
        self.page.locator("#jupyterlab-splash").wait_for(state="detached", timeout=PATIENCE)
        return self

    def command(self, name, **arguments):
        self.page.evaluate(
            "async given => void await jupyterapp.commands.execute(...given)", [name, arguments]
        )

    def cell(self, at):
        """In view, since JupyterLab draws only what is."""
        self.page.evaluate(SHOW, at)
        return self.page.locator(f'[data-cell="{at}"]')

    def start(self, source):
        """Add a cell and set it running."""
        cell = self.cell(self.page.evaluate(ADD, source))
        self.page.evaluate("void (window.running = jupyterapp.commands.execute('notebook:run-cell'))")
        return cell

    def run(self, source):
        """Returns the cell, once it has run without an error."""
        cell = self.start(source)
        self.page.evaluate("async () => void await running")
        assert not (errors := [x for x in self.outputs(cell) if x["output_type"] == "error"]), errors
        return cell

    def run_again(self, cell):
        self.cell(int(cell.get_attribute("data-cell")))
        self.command("notebook:run-cell")

    def outputs(self, cell):
        return self.page.evaluate(f"{CELL % int(cell.get_attribute('data-cell'))}.model.outputs.toJSON()")

    def printed(self, source):
        return "".join(
            "".join(x["text"]) for x in self.outputs(self.run(source)) if x.get("name") == "stdout"
        ).strip()

    def save(self):
        self.page.evaluate("async () => void await jupyterapp.shell.currentWidget.context.save()")
        return nbformat.read(self.path, 4)


class Widget:
    """One view of Explore, in a cell."""

    def __init__(self, cell, number=0):
        self.page, self.element = cell.page, cell.locator("iframe.cnnviz-widget").nth(number)
        self.inside = self.element.content_frame
        self.pad, self.prediction = (self.inside.get_by_test_id(name) for name in ("pad", "prediction"))
        self.status = cell.locator(".jp-OutputArea p[role=status]").nth(number)
        expect(self.prediction).to_have_attribute("data-label", re.compile("."), timeout=PATIENCE)

    def reads(self, label):
        expect(self.prediction).to_have_attribute("data-label", label, timeout=PATIENCE)

    def press(self, name):
        self.inside.get_by_role("button", name=name, exact=True).click()

    def draw(self, strokes):
        self.pad.hover()  # which waits until it is in view and at rest
        box = self.pad.bounding_box()
        for stroke in strokes:
            first, *rest = (np.reshape(stroke, (-1, 2)) / 1000 * box["width"] + (box["x"], box["y"])).tolist()
            self.page.mouse.move(*first)
            self.page.mouse.down()
            for point in rest:
                self.page.mouse.move(*point, steps=3)
            self.page.mouse.up()
