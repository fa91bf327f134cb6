import json
import os
import zlib

import numpy as np
import pytest
import torch.nn.functional as F
from websockets.exceptions import ConnectionClosed

from cnnviz.figures.ranking import most_varied
from cnnviz.inputs import MAX_FILE_BYTES
from tests.models import build
from tests.server.client import live, look, post, unpack
from tests.sketches import FOUR, SEVEN, png, trace_of


@pytest.fixture
def socket(server):
    with live(server) as opened:
        yield opened


def limits(server, model):
    return {
        layer["name"]: layer["limit"] for layer in post(server, "describe", {"model": model}).json()["layers"]
    }


def test_a_whole_frame_is_the_trace_and_fits_in_16_kb(server, socket):
    trace, limit = trace_of(SEVEN), limits(server, "digits") | {"input": 1}
    socket.send(
        json.dumps({"scene": {"model": "digits", "strokes": SEVEN}, "views": [{"layer": x} for x in trace]})
    )
    frame = socket.recv()
    header, cells = unpack(frame)
    expected = np.concatenate([(trace[name] / limit[name]).clamp(-1, 1).flatten() for name in trace])
    assert np.abs(cells / 127 - expected).max() <= 0.51 / 127
    assert header["prediction"]["probabilities"] == pytest.approx(trace.output.tolist(), abs=1e-6)
    assert len(frame) < len(zlib.decompress(frame)) <= 16_000


def test_a_scale_is_shared_down_to_the_pool_and_saturates_few_cells(server):
    limit = limits(server, "digits")
    assert limit["conv1"] == limit["relu1"] == limit["pool1"]
    assert 0.003 < (trace_of(FOUR)["conv1"].abs() > limit["conv1"]).float().mean() < 0.06


def test_a_wide_layer_sends_its_most_varied_maps_at_the_size_asked_for(server, socket):
    header, cells = look(socket, [{"layer": "relu2", "count": 5, "side": 10}], model="wide", strokes=SEVEN)
    trace = trace_of(SEVEN, build("wide"))
    channels = most_varied(trace["relu2"], 5, limits(server, "wide")["relu2"])
    assert header["views"] == [{"channels": channels, "size": [10, 10]}]
    expected = F.adaptive_avg_pool2d(trace["relu2"][channels], 10) / limits(server, "wide")["relu2"]
    assert np.abs(cells / 127 - expected.clamp(max=1).flatten().numpy()).max() <= 0.51 / 127
    assert header["prediction"]["classes"] == trace.output.topk(10).indices.tolist()


def test_a_pinned_map_keeps_its_place_when_the_maps_are_reviewed(socket):
    def shown(**view):
        header, _ = look(socket, [{"layer": "relu2", **view}], model="wide", strokes=SEVEN)
        return header["views"][0]["channels"]

    *_, pinned, second, third = shown(count=199)
    best = shown(count=6)
    assert shown(count=3, keeping=[pinned, second, third], including=[pinned]) == [pinned, *best[:2]]


def test_no_ink_gives_no_prediction(socket):
    assert look(socket)[0] == {"blank": True}


@pytest.mark.parametrize(
    "request_",
    [
        {"strokes": [[1, 2, 3]]},
        {"strokes": [[]]},
        {"strokes": [[5, 10**9]]},
        {"strokes": [[5, 5] * 20_001]},
        {"strokes": SEVEN, "model": "../models/wide"},
        {"strokes": SEVEN, "model": "damaged"},
        {"strokes": SEVEN, "views": [{"layer": "nowhere"}]},
        {"strokes": SEVEN, "views": [{"layer": "conv1", "channels": [8]}]},
        {"strokes": SEVEN, "views": [{"layer": "conv1"}] * 1000},
        {"picture": "never-sent"},
    ],
)
def test_a_bad_request_fails_alone(socket, request_):
    assert "went wrong" not in look(socket, **request_)[0]["error"]
    assert look(socket, strokes=SEVEN)[0]["prediction"]["best"] == 7


@pytest.mark.parametrize("message", ["", "{", "[]", b"\xff\x00", "[" * 100_000])
def test_nonsense_gets_an_error(socket, message):
    socket.send(message)
    assert "not valid" in unpack(socket.recv())[0]["error"]


def test_an_oversized_message_closes_the_socket(socket):
    with pytest.raises(ConnectionClosed):
        socket.send("x" * 2_000_000)
        socket.recv(10)


def test_a_model_saved_again_is_noticed(server, home, socket):
    stamp = post(server, "describe", {"model": "no-classes"}).json()["stamp"]
    os.utime(home / "models" / "no-classes.safetensors", (1, 1))
    assert look(socket, model="no-classes", stamp=stamp, strokes=SEVEN)[0]["stale"] == "model"


def test_an_upload_is_read_by_its_id(server, socket):
    picture = post(server, "picture", png(FOUR)).json()
    assert look(socket, picture=picture["id"])[0]["prediction"]["best"] == 4


def test_a_bad_upload_gets_a_plain_message(server):
    assert "empty" in post(server, "picture", b"").json()["error"]
    assert "64 MB" in post(server, "picture", png(FOUR) + bytes(MAX_FILE_BYTES)).json()["error"]


def test_filters_are_the_weights_and_know_their_group(server):
    (fourth,) = post(
        server, "filters", {"model": "every-kind", "layer": "grouped", "first": 3, "count": 1}
    ).json()["filters"]
    assert fourth["weights"] == pytest.approx(
        build("every-kind").weights["grouped.weight"][3].flatten().tolist()
    )
    assert (fourth["firstChannel"], fourth["bias"]) == (3, None)
