"""A network that gives a class at each pixel, and has a second output."""

import numpy as np
import pytest
from playwright.sync_api import expect

from tests.browser.explore import PIXELS, eventually, number
from tests.browser.test_inspector import output_is
from tests.models import MARKUP, saved, segmentation
from tests.sketches import SEVEN, trace_of


def test_a_segmentation_shows_each_pixels_class_and_softmax(explore, home, server):
    page = explore.page
    with saved(segmentation(), home, "segmentation") as network:
        page.goto(f"{server.url}/?model=segmentation")
        answer = page.get_by_test_id("segmentation")
        expect(answer.locator("li")).to_have_count(3)
        expect(page.locator(".output-tag")).to_have_text(["Output 2: Conv 2", "Output 1: Softmax"])
        explore.draw(SEVEN)
        trace = trace_of(explore.strokes, network)
        winners = trace.output.argmax(0).numpy()

        def each_class_has_its_share_and_its_keys_colour():
            tints = np.reshape(answer.locator(".segments canvas").evaluate_all(PIXELS), (24, 24, 4))
            assert (tints[..., 3] > 0).tolist() == (winners > 0).tolist()  # the background is clear
            for index, name in [(1, "ink"), (2, MARKUP)]:
                row = answer.locator("li").filter(has=page.get_by_text(name, exact=True))
                share = number(row.locator(".value").inner_text())
                assert share == pytest.approx(100 * (winners == index).mean(), abs=0.06)
                key = row.locator(".key").evaluate("key => key.style.background.match(/[0-9]+/g).map(Number)")
                assert np.abs(tints[winners == index][:, :3] - key).max() <= 2

        eventually(each_class_has_its_share_and_its_keys_colour)

        # The 24×24 output lies over the middle of the 28×28 input.
        row, column = map(int, np.argwhere(winners[:-1] == 1)[0])
        box = answer.locator(".tile").bounding_box()
        page.mouse.click(
            box["x"] + box["width"] * (column + 2.5) / 28, box["y"] + box["height"] * (row + 2.5) / 28
        )
        expect(explore.inspected).to_have_text(f"Softmax · class ink · row {row + 1}, column {column + 1}")
        assert explore.numbers("classes")[:3] == pytest.approx(
            trace["scores"][:, row, column].tolist(), abs=6e-4
        )
        page.keyboard.press("ArrowDown")
        expect(explore.inspected).to_contain_text(f"row {row + 2}, column {column + 1}")
        output_is(explore, trace.output[1, row + 1, column])

        explore.press("Why?")
        expect(page.get_by_text("a segmentation has an answer at every pixel")).to_be_visible()
