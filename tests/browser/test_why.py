import re

import numpy as np
import pytest
from playwright.sync_api import expect

import cnnviz
from cnnviz.figures.scales import limit_of
from cnnviz.interpret.gradcam import grad_cam
from cnnviz.interpret.occlusion import occlusion
from cnnviz.interpret.saliency import saliency
from cnnviz.network import Architecture, InputSpec, Network
from cnnviz.network.layers import Conv, Dense, Flatten, GlobalPool, Softmax
from cnnviz.work import finish
from tests.browser.explore import colours_of, eventually
from tests.browser.spotlight import lights
from tests.models import saved
from tests.sketches import trace_of

NOTE_CHANGES = """card => {
    card.seen = new Set();
    const note = () => card.seen.add(`${card.querySelector("h2").textContent}: ${
        !card.querySelector(".evidence") ? "no map" : /coarse/.test(card.textContent) ? "coarse" : "full"}`);
    new MutationObserver(note).observe(card, {subtree: true, childList: true, characterData: true});
}"""


@pytest.fixture
def digits():
    return cnnviz.load("digits", "cpu")


def test_evidence_is_for_the_class_and_layer_chosen(explore, digits):
    x = trace_of(explore.strokes)["input"]
    explore.press("Why?")
    expect(explore.page.locator('[data-method="gradcam"] h2')).to_have_text("Grad-CAM for 3")
    explore.page.get_by_label("Grad-CAM at").select_option("pool1")
    explore.tiles("softmax").nth(8).click()
    maps = {
        "saliency": saliency(digits, x, 8),
        "occlusion": finish(occlusion(digits, x, 8)),
    }

    cam = grad_cam(digits, x, 8, "pool1")

    def check():
        # Without padding, the 12×12 map lies over the middle 24 of the 28 pixels.
        lights(explore.page.locator('[data-method="gradcam"]'), cam, margin=2 / 28)
        for method, values in maps.items():
            painted = explore.pixels(explore.page.locator(f'[data-method="{method}"] .evidence'))
            expected = colours_of(values / limit_of(values), "activation")
            assert painted.shape == expected.shape and np.abs(painted - expected).max() <= 2

    expect(explore.page.locator(".evidence-cards .evidence")).to_have_count(3)
    eventually(check)


def test_a_slow_networks_occlusion_says_while_it_is_coarse_and_never_outlasts_its_class(explore, home):
    layers = [Conv("conv", 16, 3), Conv("wide", 64, 15), GlobalPool("pool"), Flatten("flat")]
    layers += [Dense("scores", 2), Softmax("softmax")]
    network = Network.untrained(Architecture(InputSpec((3, 70, 70), "photo"), layers, ("a", "b")))
    with saved(network, home, "slow"):
        explore.page.reload()
        explore.choose_model("slow")
        explore.press("Why?")
        card = explore.page.locator('[data-method="occlusion"]')
        explore.page.get_by_label("Class", exact=True).select_option("1")
        expect(card.locator("h2")).to_have_text("Occlusion for b")
        card.evaluate(NOTE_CHANGES)
        explore.page.get_by_label("Class", exact=True).select_option("0")
        expect(card).to_contain_text(re.compile("for a.*Covering a blue"))
        seen = card.evaluate("card => [...card.seen]")
    assert seen[-3:] == ["Occlusion: no map", "Occlusion for a: coarse", "Occlusion for a: full"]


def test_enlarged_it_is_all_on_screen(explore):
    for name in ("Why?", "Enlarge"):
        explore.press(name)
    expect(explore.page.locator(".evidence-card .evidence")).to_have_count(3)
    for card in explore.page.locator(".evidence-card").all():
        expect(card).to_be_in_viewport(ratio=0.99)
