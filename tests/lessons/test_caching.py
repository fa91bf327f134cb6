"""What is kept from one page for the next never changes what a page shows."""

import gc
import random
import weakref

import numpy as np
import pytest
import torch

from cnnviz.caching import Cache
from cnnviz.datasets.sample_drawings import DIGITS
from cnnviz.inputs import Drawing, Picture
from cnnviz.lessons import COURSE
from cnnviz.lessons.convolution import ConvolutionSettings
from cnnviz.lessons.kit import caching
from cnnviz.lessons.kit.blocks import replaced, walk
from cnnviz.lessons.kit.caching import cached
from cnnviz.lessons.kit.settings import Own
from tests.lessons.shown import Shown, random_change

TIMED = ("time", "cost")  # blocks that say how long something took


def counted(function):
    def counting(*given, **named):
        counting.calls += 1
        return function(*given, **named)

    counting.calls = 0
    return cached(counting), counting


def settings(own=None, **given):
    return ConvolutionSettings.read(given, own)


def test_an_argument_is_known_by_its_numbers_its_shape_and_its_type():
    scaled, made = counted(lambda x, times: str((times * x).tolist()))
    assert scaled(torch.ones(2), 3) == scaled(torch.ones(2), 3) == "[3.0, 3.0]" and made.calls == 1
    assert scaled(torch.ones(1, 2), 3) == "[[3.0, 3.0]]" and scaled(torch.zeros(2), 3) == "[0.0, 0.0]"
    assert scaled(torch.zeros(2).int(), 3) == "[0, 0]" and scaled(torch.zeros(2).int(), 3.0) == "[0.0, 0.0]"
    assert scaled(torch.ones(1), times=2) == "[2.0]" and scaled(torch.ones(1), times=4) == "[4.0]"


def test_only_the_settings_that_were_read_count_even_in_a_branch_or_an_inner_call():
    inner = cached(lambda s: s.filter if s.photo == "cat" else None)
    outer, made = counted(lambda s: inner(s))
    assert outer(settings()) is outer(settings(step="3", filter="1")) is None and made.calls == 1
    assert inner(settings(photo="cat", filter="2")) == ((2,),)
    assert [outer(settings(photo="cat", filter=x)) for x in "232"] == [((2,),), ((3,),), ((2,),)]
    assert made.calls == 3


def test_each_learner_gets_their_own_drawing_and_none_is_kept_under_the_pen():
    lengths, made = counted(lambda s: [len(stroke) for stroke in s.own.drawing.strokes])
    line, dots = ([[1, 2, 3, 4]], [[1, 2], [3, 4]])
    owns = [Own(drawing=Drawing.from_pad_units(strokes)) for strokes in (line, dots, line)]
    assert [lengths(settings(own)) for own in owns] == [[2], [1, 1], [2]] and made.calls == 2
    kept = set(caching.RESULTS.listed())
    assert lengths(settings(owns[1]._replace(moving=True))) == [1, 1]
    assert set(caching.RESULTS.listed()) == kept


def test_memory_is_bounded_and_no_photo_is_held(monkeypatch):
    monkeypatch.setattr(caching, "RESULTS", Cache(10**6))
    large = cached(lambda seed: {"maps": [torch.zeros(100_000)]})
    for seed in range(5):
        large(seed)
    assert len(caching.RESULTS.listed()) == 2
    picture = Picture(np.zeros((9, 9, 3), np.uint8))
    Shown("convolution", own=Own(picture), photo="own")
    held = weakref.ref(picture)
    del picture
    gc.collect()
    assert held() is None


@pytest.mark.parametrize("path", COURSE)
def test_a_page_is_the_same_as_one_made_afresh(path, monkeypatch):
    def page(own, given):
        return replaced(Shown(path, own=own, **given).page, lambda x: None if x.get("name") in TIMED else x)

    rng, given, asked = random.Random(0), {}, []
    for own in (None, Own(drawing=DIGITS["4"]), Own(drawing=DIGITS["9"])):
        asked += [(own, given), (own, given | {"step": rng.randrange(8)})]
        given = given | random_change(Shown(path, **given).blocks, rng, lambda slider, _: slider["max"])
        asked.append((own, given))
    pages = [page(*each) for each in asked]
    monkeypatch.setattr(caching.RESULTS, "get", lambda key: None)
    assert [page(*each) for each in asked] == pages


@pytest.mark.parametrize("path", COURSE)
def test_replacing_reaches_every_block_and_leaves_the_original(path):
    page = Shown(path, step=0).page
    copy = replaced(page, lambda block: block | {"reached": True})
    assert all("reached" in block for block in walk([copy["sections"], copy["exercise"]]))
    assert not any("reached" in block for block in walk(page))
