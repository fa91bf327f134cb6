"""cnnviz.widget in a real JupyterLab. The tests share one kernel, and the last ones restart it."""

import io
import json
import re
from pathlib import Path

import numpy as np
import psutil
import pytest
from PIL import Image
from playwright.sync_api import expect

import cnnviz
from cnnviz.inputs import Drawing, prepare
from tests.browser.explore import eventually, number
from tests.notebook.lab import PATIENCE, Lab, Widget
from tests.sketches import FOUR, SEVEN

SET_UP = """
import os, sys, time, torch, cnnviz
torch.manual_seed(5)
torch.set_num_threads(3)
torch.set_grad_enabled(False)
def kernel_state():
    return torch.get_num_threads(), torch.is_grad_enabled(), torch.get_rng_state().tolist(), dict(os.environ)
before, hooks = kernel_state(), []
print(os.getpid())
"""


def ports_of(kernel):
    processes = [kernel, *kernel.children(recursive=True)]
    return {x.laddr for each in processes for x in each.net_connections() if x.status == psutil.CONN_LISTEN}


@pytest.fixture(scope="module")
def notebook(browser, tmp_path_factory):
    with Lab(tmp_path_factory.mktemp("lab")) as lab, browser.new_context() as context:
        page = context.new_page()
        page.set_viewport_size({"width": 1440, "height": 1100})
        notebook = lab.open(page)
        notebook.lab, notebook.kernel = lab, psutil.Process(int(notebook.printed(SET_UP)))
        notebook.ports, notebook.requests, problems = ports_of(notebook.kernel), [], []
        page.on("request", notebook.requests.append)
        page.on("pageerror", lambda error: "blob:" in error.stack and problems.append(error.stack))
        page.on("console", lambda line: "Content Security" in line.text and problems.append(line.text))
        yield notebook
        assert problems == []


@pytest.fixture(scope="module")
def first(notebook):
    """The cell of a widget that stays open."""
    return notebook.run("first = cnnviz.widget('digits')\nfirst")


def drawn(widget, strokes):
    widget.press("Draw")
    widget.press("Clear")
    widget.draw(strokes)


def test_it_shows_the_networks_own_numbers_for_a_drawing(notebook, first):
    widget = Widget(first)
    drawn(widget, FOUR)
    widget.reads("4")
    frame, network = widget.element.element_handle().content_frame(), cnnviz.load("digits", "cpu")
    strokes = frame.evaluate("JSON.parse(sessionStorage.getItem('cnnviz-explore')).source.strokes")
    # In a frame, some of a browser's pointer events are measured from the outer page's corner.
    assert np.abs(np.subtract([x[-2:] for x in strokes], [x[-2:] for x in FOUR])).max() <= 10
    assert max(max(stroke) for stroke in strokes) <= 850
    scores = network.trace(prepare(Drawing.from_pad_units(strokes), network.architecture.input))["scores"]

    def check():
        shown = [number(x) for x in widget.inside.locator('.network [data-layer="scores"]').all_inner_texts()]
        assert np.abs(shown - scores.numpy()).max() <= 0.051

    eventually(check)
    expect(widget.inside.get_by_test_id("explanation")).to_contain_text("products")
    expect(first.get_by_text("This is a still picture")).to_be_hidden()
    for name in ("Present", "Copy link"):
        expect(widget.inside.get_by_role("button", name=name)).to_have_count(0)


def test_jobs_uploads_and_exports_go_through_the_kernel(notebook, first):
    widget = Widget(first)
    ink = Image.new("L", (1000, 1000), 255)
    ink.paste(0, (470, 150, 530, 850))
    grain = np.random.default_rng(0).integers(0, 8, (1000, 1000, 3))
    Image.fromarray(np.abs(np.array(ink)[..., None] - grain).astype("uint8")).save(
        file := io.BytesIO(), "png"
    )
    assert file.tell() > 1_000_000  # so it takes several messages
    widget.inside.get_by_test_id("upload").set_input_files(
        {"name": "one.png", "mimeType": "image/png", "buffer": file.getvalue()}
    )
    widget.reads("1")
    widget.press("Why?")
    expect(widget.inside.get_by_text("Occlusion for 1")).to_be_visible(timeout=PATIENCE)
    widget.press("Arithmetic")
    widget.press("Export")
    with notebook.page.expect_download(timeout=PATIENCE) as download:
        widget.press("PNG")
    assert Image.open(download.value.path()).width > 1000
    widget.press("Done")


def test_widgets_and_views_are_independent_and_keep_their_keys(notebook, first):
    one = Widget(first)
    drawn(one, SEVEN)
    one.reads("7")
    cell = notebook.run("second = cnnviz.widget(cnnviz.load('digits'))\ndisplay(second, first)")
    other, view = Widget(cell), Widget(cell, 1)
    drawn(view, FOUR)
    view.reads("4")
    other.reads("3")
    one.reads("7")

    cell.locator(".jp-InputPrompt").click()  # the notebook has the keys, and then the pad is pressed
    cells = notebook.page.evaluate("jupyterapp.shell.currentWidget.content.widgets.length")
    other.draw(SEVEN)
    for key in "ddb":
        notebook.page.keyboard.press(key)
    other.reads("7")
    assert notebook.page.evaluate("jupyterapp.shell.currentWidget.content.widgets.length") == cells
    expect(cell).to_have_count(1)

    folder = Path(notebook.printed("print(second._backend.folder)"))
    assert list(folder.glob("*.safetensors"))
    notebook.run("second.close()")
    assert not list(folder.iterdir())
    drawn(one, FOUR)
    one.reads("4")


def test_it_follows_the_theme_and_fits_a_narrow_cell(notebook, first):
    widget = Widget(first)
    for theme in ("Dark", "Light"):
        notebook.command("apputils:change-theme", theme=f"JupyterLab {theme}")
        expect(widget.inside.locator(".cnnviz")).to_have_attribute(
            "data-theme", theme.lower(), timeout=PATIENCE
        )
        notebook.when_ready()

    def fits():
        spare = "page => [page.scrollWidth - innerWidth, page.scrollHeight - innerHeight]"
        assert max(widget.inside.locator("html").evaluate(spare)) <= 1
        assert 600 < widget.element.bounding_box()["height"] < 1100

    for width in (1140, 1440):
        notebook.page.set_viewport_size({"width": width, "height": 1100})
        eventually(fits)


def test_a_tab_is_still_there_after_a_change_of_theme(notebook, first):
    widget = Widget(first)
    widget.press("What excites it")
    cards = widget.inside.get_by_test_id("feature")
    expect(cards.first).to_be_visible(timeout=PATIENCE)
    # JupyterLab hides its page while it does this.
    widget.element.evaluate("""async frame => {
        frame.style.display = "none";
        frame.offsetWidth;
        frame.contentDocument.documentElement.dataset.theme = "dark";
        await new Promise(setTimeout);
        frame.style.display = "block";
    }""")
    expect(widget.inside.locator(".cnnviz")).to_have_attribute("data-theme", "dark")
    expect(cards.first).to_be_visible()
    widget.inside.locator("html").evaluate("page => page.dataset.theme = 'light'")
    widget.press("Arithmetic")


def test_the_tabs_fit_a_cell_of_any_width(notebook, first):
    widget = Widget(first)
    resize = "(frame, width) => frame.style.width = width"

    def fits(width):
        assert widget.inside.locator("html").evaluate("innerWidth") == width
        shown = widget.inside.locator(".panel .scroll:visible")
        assert shown.evaluate("tab => tab.scrollWidth - tab.clientWidth") <= 1
        for words in shown.locator(".evidence-card .about").all():
            assert words.bounding_box()["width"] >= 110

    for tab in ("Edit filters", "Move the input", "Why?"):
        widget.press(tab)
        for width in (700, 850, 1005, 1130, 1300):
            widget.element.evaluate(resize, f"{width}px")
            eventually(lambda width=width: fits(width))
        widget.element.evaluate(resize, "100%")
    widget.press("Arithmetic")

    widget.element.evaluate(resize, "50px")
    expect(widget.inside.locator(".network .maps-column .tiles").first.locator(".tile")).to_have_count(3)
    widget.element.evaluate(resize, "100%")
    drawn(widget, FOUR)
    widget.reads("4")
    expect(widget.inside.get_by_text("not valid")).to_have_count(0)


def test_the_notebook_can_be_saved_from_it_and_escape_gives_the_keys_back(notebook, first):
    notebook.run("'not saved yet'")
    widget = Widget(notebook.cell(int(first.get_attribute("data-cell"))))
    drawn(widget, SEVEN)
    notebook.page.keyboard.press("ControlOrMeta+s")

    def is_saved():
        assert "not saved yet" in notebook.path.read_text()

    eventually(is_saved)
    expect(widget.element).to_be_focused()
    notebook.page.keyboard.press("Escape")
    expect(widget.element).not_to_be_focused()
    assert notebook.page.evaluate("document.activeElement.closest('.jp-Notebook') !== null")


def test_a_cell_that_runs_again_frees_the_model_that_it_showed(notebook, first):
    folder = Path(notebook.printed("print(first._backend.folder)"))
    notebook.run("def fresh(): return cnnviz.Network.untrained(digits.architecture, next(seeds), 'Fresh')")
    notebook.run("digits, seeds, held = cnnviz.load('digits'), iter(range(99)), {'all': []}")
    for source, copies in [
        ("cnnviz.widget(fresh())", 1),
        ("w = cnnviz.widget(fresh())\nw", 2),
        ("held['all'].append(cnnviz.widget(fresh()))", 5),
        ("import ipywidgets\nipywidgets.VBox([cnnviz.widget(fresh())])", 6),
    ]:
        cell = notebook.run(source)
        for _ in range(2):
            notebook.run_again(cell)

        def are_left(copies=copies):
            notebook.run("pass")
            assert len(list(folder.glob("*.safetensors"))) == copies

        eventually(are_left)
    notebook.run("state = ipywidgets.Widget.get_manager_state()")  # a reload needs it, old boxes and all
    oldest = Widget(notebook.run("display(held['all'][0])"))
    expect(oldest.inside.get_by_label("Model", exact=True)).to_have_value(re.compile("Python: Fresh"))


def test_it_says_when_the_kernel_is_busy_and_then_catches_up(notebook, first):
    widget = Widget(first)
    busy = notebook.start("print('busy', flush=True)\nwhile not os.path.exists('go'): time.sleep(0.05)")
    try:
        expect(busy.locator(".jp-OutputArea")).to_contain_text("busy", timeout=PATIENCE)
        drawn(widget, SEVEN)
        expect(widget.status).to_contain_text("Waiting for the kernel")
    finally:
        (notebook.lab.folder / "go").touch()
    widget.reads("7")
    expect(widget.status).to_be_hidden()


def test_it_sets_off_no_end_of_cell_hooks(notebook, first):
    notebook.run("get_ipython().events.register('post_execute', lambda: hooks.append(1))")
    widget = Widget(first)
    drawn(widget, FOUR)
    widget.reads("4")
    assert notebook.printed("print(hooks)") == "[1]"  # for the cell that asked for them


def test_it_opens_no_port_asks_no_server_and_leaves_the_kernel_as_it_was(notebook, first):
    widget = Widget(first)
    widget.inside.get_by_label("Model", exact=True).select_option("super-resolution")
    photo = widget.inside.locator("img.picture")
    expect(photo).to_have_attribute("src", re.compile("data:image/jpeg"), timeout=PATIENCE)
    widget.inside.get_by_label("Model", exact=True).select_option("digits")

    assert len(notebook.kernel.children()) == 1
    assert ports_of(notebook.kernel) == notebook.ports
    fetched = [x for x in notebook.requests if not x.url.startswith(("blob:", "data:"))]
    assert [x.url for x in fetched if "cnnviz" in x.url or not x.url.startswith(notebook.lab.url)] == []
    assert notebook.printed("print(kernel_state() == before, 'streamlit' in sys.modules)") == "True False"
    assert not list(notebook.lab.folder.glob(".cnnviz/*"))


def test_training_shows_a_bar_and_says_that_it_was_stopped(notebook):
    cell = notebook.start(
        "from cnnviz.datasets import mnist\n"
        "trained = cnnviz.train(tuple(x[:300] for x in mnist.load('test')), arch='digits', epochs=2000)"
    )
    output = cell.locator(".jp-OutputArea")
    expect(output).to_contain_text("s left", timeout=PATIENCE)
    notebook.command("notebook:interrupt-kernel")
    expect(output).to_contain_text("Test accuracy", timeout=PATIENCE)
    expect(output).to_contain_text(re.compile(r"Stopped early, at step [\d,]+ of"))
    assert "s left" not in str(notebook.outputs(cell)) and "stderr" not in str(notebook.outputs(cell))


def test_a_reload_brings_it_back_and_a_restart_leaves_a_still_picture(notebook, first):
    page, at = notebook.page, int(first.get_attribute("data-cell"))
    saved = notebook.save()
    assert len(json.dumps(saved.cells[at])) < 100_000
    assert "data:image/png" in saved.cells[at].outputs[1].data["text/html"]

    page.reload()
    widget = Widget(cell := notebook.when_ready().cell(at))
    drawn(widget, SEVEN)
    widget.reads("7")

    (child,) = notebook.kernel.children()
    folder = Path(child.environ()["_CNNVIZ_SHOWN"])
    page.evaluate("jupyterapp.shell.currentWidget.sessionContext.restartKernel()")
    widget.press("Clear")
    widget.draw(FOUR)
    expect(widget.status).to_contain_text("Run this cell again", timeout=PATIENCE)

    def is_gone():
        assert not folder.exists()
        assert not child.is_running() or child.status() == psutil.STATUS_ZOMBIE

    eventually(is_gone)
    notebook.when_ready().save()
    page.reload()
    cell = notebook.when_ready().cell(at)
    expect(cell.get_by_alt_text("The input")).to_be_visible(timeout=PATIENCE)
    expect(cell.locator("iframe")).to_have_count(0)
