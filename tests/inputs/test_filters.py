"""The quick filters and short cuts, against SciPy, NumPy and the long way round."""

import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageOps
from scipy import ndimage

from cnnviz.inputs import filters, paper, ruling, straight
from cnnviz.inputs.raster import TOUCHING, disc, parts, percentile
from tests.inputs.digits import DIGITS, render


@pytest.fixture(params=[(1, 1), (1, 5), (2, 3), (40, 31)], ids=str)
def grey(request):
    return np.random.default_rng(0).random(request.param, np.float32)


@pytest.mark.parametrize("size", [1, 2, 3, 6, 13])
@pytest.mark.parametrize("name", ["maximum_filter", "minimum_filter"])
def test_extremes_of_squares(grey, name, size):
    for values in (grey, grey.T, grey > 0.8):
        assert np.array_equal(getattr(filters, name)(values, size), getattr(ndimage, name)(values, size))


@pytest.mark.parametrize("diameter", [1, 2.5, 3, 8.2])
def test_extremes_under_a_round_tip(grey, diameter):
    tip = disc(diameter)
    assert np.array_equal(filters.dilation(grey, tip), ndimage.grey_dilation(grey, footprint=tip))
    assert np.array_equal(filters.erosion(grey, tip), ndimage.grey_erosion(grey, footprint=tip))


def test_edges_medians_and_means(grey):
    assert np.array_equal(filters.edges(grey), ndimage.morphological_gradient(grey, size=3))
    assert np.array_equal(filters.median_filter(grey, 5), ndimage.median_filter(grey, 5))
    assert np.allclose(filters.gaussian_filter(grey, 0.7), ndimage.gaussian_filter(grey, 0.7))
    for step in (4, 5):
        assert np.allclose(
            filters.sparse_means(grey, step), ndimage.uniform_filter(grey, step)[::step, ::step]
        )
    for percent in (0, 30, 50, 100):
        assert percentile(grey, percent) == pytest.approx(np.percentile(grey, percent))


def test_closing_repeats_the_border_outwards():
    grey = np.random.default_rng(0).random((40, 31), np.float32)
    closed = ndimage.grey_closing(np.pad(grey, 20, mode="edge"), size=11)
    assert np.array_equal(filters.closing(grey, 0.2), closed[20:-20, 20:-20])


@pytest.mark.parametrize("share", [0, 0.02, 0.3, 1])
def test_parts_are_labelled_as_on_the_whole_page(share):
    mask = np.pad(np.random.default_rng(0).random((30, 20)) < share, ((5, 9), (7, 0)))
    bridges = ndimage.maximum_filter(mask, 3)
    for (labels, boxes), wanted in (
        (parts(mask, TOUCHING), ndimage.label(mask, TOUCHING)[0]),
        (parts(mask, bridges=bridges), ndimage.label(bridges)[0] * mask),
    ):
        assert np.array_equal(labels, wanted) and boxes == ndimage.find_objects(wanted)


def test_runs_are_as_long_as_walking_along_them_shows():
    ink, slopes = np.random.default_rng(0).random((12, 20)) < 0.7, np.array([-0.3, 0, 0.2])
    points = np.argwhere(ink)
    inked = set(map(tuple, points.tolist()))

    def walked(row, column, slope, step):
        after = (row + round(slope * (column + step)) - round(slope * column), column + step)
        return 1 + walked(*after, slope, step) if after in inked else 0

    wanted = [max(walked(*at, x, -1) + 1 + walked(*at, x, 1) for x in slopes) for at in points.tolist()]
    assert straight._longest_runs(points, slopes).tolist() == wanted


@pytest.mark.parametrize(("ink", "tone"), [("black", "white"), ("white", "black"), ("#333", "#bbb")])
@pytest.mark.parametrize(("pen", "side"), [(1, 400), (25, 400), (4, 150)])
def test_plain_paper_gives_the_marks_that_the_long_way_does(ink, tone, pen, side, monkeypatch):
    page = ImageOps.colorize(render(DIGITS[5], pen, side // 2, (side, side)), tone, ink)
    grey = np.asarray(page.convert("L"), np.float32) / 255
    assert paper._is_plain(grey)
    marks, floor = paper.lift_off_paper(grey)
    monkeypatch.setattr(paper, "_is_plain", lambda grey: False)
    wanted, wanted_floor = paper.lift_off_paper(grey)
    assert np.allclose(marks, wanted, atol=1e-5) and floor == wanted_floor


def test_a_board_on_white_paper_is_not_plain():
    page = Image.new("L", (400, 400), 255)
    page.paste(ImageOps.colorize(render(DIGITS[3], 4, 80, (150, 150)), "#333", "#eee"), (100, 100))
    assert not paper._is_plain(np.asarray(page, np.float32) / 255)


def test_no_ruling_is_found_where_there_is_no_room_for_it(monkeypatch):
    random, has_room, kinds = np.random.default_rng(0), ruling._has_room_for_lines, set()
    monkeypatch.setattr(ruling, "_has_room_for_lines", lambda inked: True)
    for _ in range(60):
        canvas = ImageDraw.Draw(page := Image.new("F", (200, 160)))
        (left, right), top, drop = (
            random.integers((-20, 140), (60, 220)),
            *random.integers((0, -20), (60, 20)),
        )
        for y in range(top, top + 60, 15):
            canvas.line([(left, y), (right, y + drop)], 0.5, 2)
        marks = np.asarray(page)
        kinds.add((has_room(marks > 0), ruling.remove_ruling(marks, 0.03)[1] > 0))
    assert kinds == {(True, True), (True, False), (False, False)}
