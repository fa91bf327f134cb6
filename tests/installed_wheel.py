"""The built wheel, installed away from the checkout, runs the whole app. `make wheel-check` runs this."""

import subprocess
import sys

from playwright.sync_api import expect, sync_playwright

from tests.browser.explore import Explore
from tests.harness import ROOT, Server, launch_chromium
from tests.notebook.lab import Lab, Widget
from tests.sketches import SEVEN


def test_the_wheel_runs_the_whole_app(tmp_path):
    site = tmp_path / "site"
    subprocess.run([sys.executable, "-m", "build", "--outdir", tmp_path, ROOT], check=True)
    (wheel,) = tmp_path.glob("*.whl")
    subprocess.run([sys.executable, "-m", "pip", "install", "--no-deps", "--target", site, wheel], check=True)

    # The dependencies come from this environment, and cnnviz itself from the wheel.
    env = {"PYTHONPATH": str(site)}
    where = subprocess.check_output(
        [sys.executable, "-c", "import cnnviz; print(cnnviz)"], cwd=tmp_path, env=env
    )
    assert str(site) in where.decode()

    command = [str(site / "bin" / "cnnviz"), "--port={port}", "--no-browser"]
    with Server(tmp_path, command, cwd=tmp_path, env=env) as server, sync_playwright() as playwright:
        assert server.link.startswith("http://127.0.0.1:")  # so the settings came along
        page = launch_chromium(playwright).new_page()
        explore = Explore(page, server.url)
        explore.draw(SEVEN)
        explore.reads("7")
        page.goto(f"{server.url}/guide")
        expect(page.get_by_test_id("changed")).to_contain_text("784 numbers", timeout=30_000)
        page.goto(f"{server.url}/architectures")
        expect(page.locator(".js-plotly-plot").first).to_be_visible(timeout=30_000)

        (folder := tmp_path / "notebooks").mkdir()
        with Lab(folder, env=env) as lab:
            notebook = lab.open(page)
            assert str(site) in notebook.printed("import cnnviz; print(cnnviz)")
            Widget(notebook.run("cnnviz.widget('digits')")).reads("3")
