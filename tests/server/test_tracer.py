"""The one route from a scene to a trace, and its cache."""

import asyncio
from dataclasses import replace

import pytest
import torch

from cnnviz.interpret.edits import edited
from cnnviz.server import models, pictures, scenes
from cnnviz.server.executors import FRAMES, LARGE
from cnnviz.server.live import tracer
from cnnviz.server.live.tracer import Tracer, executor_for
from cnnviz.server.memory import Cache
from cnnviz.server.messages import Scene, Stale
from cnnviz.storage.workspace import OWNER, Workspace
from tests.harness import awaited
from tests.sketches import FOUR, SEVEN, png

EDITS = [{"layer": "conv1", "filter": 0, "off": True}]
TURNED = {"turn": 20}


@pytest.fixture(autouse=True)
def cache(empty_home, monkeypatch):
    monkeypatch.setattr(tracer, "TRACES", Cache(10**8))
    return tracer.TRACES


def traced(by, **given):
    return awaited(tracing(by, **given))


def tracing(by, model="digits", **given):
    scene = Scene(model=model, **given)
    return by.trace(scene, models.get(scene, by.workspace))


@pytest.mark.parametrize("changed", [{}, {"edits": EDITS}, {"distortion": TURNED}])
@pytest.mark.parametrize("quick_points", [2000, 0])
def test_a_batch_and_a_thread_give_what_the_network_gives(changed, quick_points, monkeypatch):
    monkeypatch.setattr(tracer, "QUICK_POINTS", quick_points)
    scene = Scene(model="digits", strokes=SEVEN, **changed)
    model, socket = models.get(scene, OWNER), Tracer(OWNER)
    assert executor_for(scene, model) is (None if quick_points else FRAMES)
    traced(socket, strokes=SEVEN)
    expected = scenes.trace_of(scene, edited(model.network, scene.edits), OWNER)
    trace = traced(socket, strokes=SEVEN, **changed).trace
    for layer in expected:
        assert torch.allclose(trace[layer], expected[layer], atol=1e-4), layer


def test_a_large_network_has_a_thread_of_its_own(monkeypatch):
    monkeypatch.setattr(models, "LARGE", 0)
    scene = Scene(model="digits", strokes=SEVEN)
    assert executor_for(scene, replace(models.get(scene, OWNER))) is LARGE


def test_those_who_wait_together_share_a_batch_unless_they_have_edits():
    async def together():
        asked = [{"strokes": SEVEN}, {"strokes": FOUR}, {"strokes": SEVEN, "edits": EDITS}]
        return await asyncio.gather(*(tracing(Tracer(OWNER), **each) for each in asked))

    seven, four, changed = awaited(together())
    assert [x.batch_size for x in (seven, four, changed)] == [2, 2, 1]
    assert [int(x.trace.output.argmax()) for x in (seven, four)] == [7, 4]
    assert seven.trace["conv1"][0].any() and not changed.trace["conv1"][0].any()


def test_a_socket_keeps_only_its_newest_drawing_and_only_until_it_closes(cache):
    socket = Tracer(OWNER)
    traced(socket, strokes=FOUR)
    plain, turned = traced(socket, strokes=SEVEN), traced(socket, strokes=SEVEN, distortion=TURNED)
    assert traced(socket, strokes=SEVEN).trace is plain.trace
    assert traced(socket, strokes=SEVEN, distortion=TURNED).trace is turned.trace
    assert len(cache.listed()) == 2
    socket.close()
    assert cache.listed() == []


def test_a_model_saved_again_is_traced_again():
    socket, path = Tracer(OWNER), OWNER.models / "mine.safetensors"
    scene = Scene(model="digits", edits=EDITS)
    network = models.get(scene, OWNER).network
    network.save(path)
    assert traced(socket, model="mine", strokes=SEVEN).trace["conv1"][0].any()
    edited(network, scene.edits).save(path)
    assert not traced(socket, model="mine", strokes=SEVEN).trace["conv1"][0].any()


def test_a_sample_is_shared_with_everyone_and_an_upload_only_with_its_owner():
    async def chunks():
        yield png(FOUR)

    mine, also_mine, theirs = Tracer(OWNER), Tracer(OWNER), Tracer(Workspace("a" * 32))
    sample = {"model": "objects", "picture": "photo:cat"}
    assert traced(mine, **sample).trace is traced(theirs, **sample).trace
    upload = awaited(pictures.receive(chunks(), OWNER))["id"]
    assert traced(mine, picture=upload).trace is traced(also_mine, picture=upload).trace
    with pytest.raises(Stale):
        traced(theirs, picture=upload)


def test_a_socket_keeps_the_trace_of_its_newest_upload_only(cache):
    async def chunks():
        yield png(FOUR)

    socket = Tracer(OWNER)
    sample = traced(socket, model="objects", picture="photo:cat").trace
    for _ in range(3):
        upload = awaited(pictures.receive(chunks(), OWNER))["id"]
        assert traced(socket, picture=upload).trace is traced(socket, picture=upload).trace
    assert len(cache.listed()) == 2 and traced(socket, model="objects", picture="photo:cat").trace is sample
