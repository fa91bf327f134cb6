"""The one route from a scene to a trace, and its cache."""

import asyncio
from dataclasses import replace

import pytest
import torch

from cnnviz import zoo
from cnnviz.caching import Cache
from cnnviz.errors import CnnvizError
from cnnviz.interpret.edits import edited
from cnnviz.network import Network
from cnnviz.server import models, pictures, scenes
from cnnviz.server.executors import FRAMES, LARGE
from cnnviz.server.live import tracer
from cnnviz.server.live.batches import Batch
from cnnviz.server.live.tracer import Tracer, executor_for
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


def test_those_who_wait_together_share_a_batch_and_each_gets_their_own_weights_and_colours():
    Network.untrained(zoo.load("digits").architecture).save(OWNER.models / "mine.safetensors")
    deeper = [{"layer": "conv2", "filter": 3, "bias": 2}]
    asked = [
        {"model": "digits", "strokes": SEVEN},
        {"model": "digits", "strokes": SEVEN, "edits": EDITS},
        {"model": "mine", "strokes": SEVEN},
        {"model": "digits", "strokes": FOUR, "edits": deeper},
        {"model": "digits", "strokes": FOUR},
        {"model": "mine", "strokes": FOUR, "edits": EDITS + deeper},
        {"model": "lenet5", "strokes": FOUR},
    ]

    async def together():
        return await asyncio.gather(*(tracing(Tracer(OWNER), **each) for each in asked))

    results = awaited(together())
    assert [result.batch_size for result in results] == [6] * 6 + [1]
    for scene, result in zip((Scene(**each) for each in asked), results, strict=True):
        model = models.get(scene, OWNER)
        expected = scenes.trace_of(scene, edited(model.network, scene.edits), OWNER)
        for name in (layer.name for layer in model.network.layers):
            assert torch.allclose(result.trace[name], expected[name], atol=1e-4), name
            shares = (expected[name] / model.limits[name]).clamp(-1, 1).numpy()
            assert abs(result.row.levels(name) / 127 - shares).max() <= 0.51 / 127, name


def test_one_whose_numbers_overflow_fails_alone():
    network = zoo.load("digits")
    huge = {key: 1e30 * weight for key, weight in network.weights.items()}
    model = models.get(Scene(model="digits"), OWNER)
    x = scenes.input_of(Scene(model="digits", strokes=SEVEN), network.architecture, OWNER)
    batch = Batch([replace(model, network=network.with_weights(huge)), model], [x, x])
    with pytest.raises(CnnvizError, match="“Conv 2” gives"):
        batch.result(0)
    assert batch.result(1).trace.label == "7"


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
