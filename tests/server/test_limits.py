"""The server's own bookkeeping: rates, caches, and turns."""

import time

import pytest

from cnnviz.caching import Cache
from cnnviz.errors import CnnvizError
from cnnviz.server import pictures
from cnnviz.server.access import limits
from cnnviz.storage.workspace import OWNER, Workspace
from cnnviz.zoo.famous import FAMOUS
from tests.harness import awaited
from tests.sketches import SEVEN, png

ANN, BOB = Workspace("a" * 32), Workspace("b" * 32)


def test_a_rate_allows_a_burst_and_then_its_pace(monkeypatch):
    rate, now = limits.Rate(10, burst=5), 1000.0
    monkeypatch.setattr(time, "monotonic", lambda: now)
    assert [rate.wait(ANN) for _ in range(7)] == pytest.approx([0, 0, 0, 0, 0, 0.1, 0.2], abs=1e-6)
    assert rate.wait(BOB) == rate.wait(OWNER, 1000) == 0
    now += 1
    assert rate.wait(ANN) == 0


def test_a_cache_drops_the_oldest_when_full_and_whatever_is_idle():
    cache = Cache(10, idle=60)
    for key in "abc":
        cache.put(key, key, 4)
        cache.get("a")
    cache.drop_idle(time.monotonic() + 30)
    assert cache.listed() == ["c", "a"]
    cache.drop_idle(time.monotonic() + 90)
    assert cache.listed() == []


def test_one_visitors_uploads_do_not_push_out_anothers():
    async def upload(workspace):
        async def chunks():
            yield png(SEVEN)

        return (await pictures.receive(chunks(), workspace))["id"]

    others, first, *rest = (awaited(upload(who)) for who in (BOB, *[ANN] * (pictures.KEPT_EACH + 1)))
    assert pictures.get(others, BOB) and all(pictures.get(each, ANN) for each in rest)
    with pytest.raises(CnnvizError, match="no longer"):
        pictures.get(first, ANN)


def test_a_visitors_own_model_has_a_size_limit():
    limits.size_limits(BOB).check(FAMOUS["resnet18"].architecture)
    with pytest.raises(CnnvizError, match="26,000,000 weights"):
        limits.size_limits(BOB).check(FAMOUS["vgg16"].architecture)
