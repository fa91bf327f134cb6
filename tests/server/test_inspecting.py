import json

import pytest

from tests.models import build
from tests.server.client import live, look, post
from tests.sketches import SEVEN, trace_of


def last_line(server, route, body):
    return json.loads(post(server, route, body).text.splitlines()[-1])


def test_the_terms_listed_and_the_rest_make_the_value(server):
    trace = trace_of(SEVEN, build("wide"))
    with live(server) as socket:

        def explanation(**cell):
            return look(socket, more={"cell": cell}, model="wide", strokes=SEVEN)[0]["explanation"]

        conv = explanation(layer="conv2", index=[199, 30, 0], kernel=19)
        dense = explanation(layer="scores", index=[7])
        softmax = explanation(layer="softmax", index=[7], trueClass=99)
    assert len(conv["channels"]) == 8 and 19 in [channel["kernel"] for channel in conv["channels"]]
    total = sum(sum(channel["products"]) for channel in conv["channels"]) + conv["rest"]["sum"] + conv["bias"]
    assert total == pytest.approx(float(trace["conv2"][199, 30, 0]), abs=1e-5)
    total = (
        sum(term["input"] * term["weight"] for term in dense["terms"]) + dense["rest"]["sum"] + dense["bias"]
    )
    assert total == pytest.approx(float(trace["scores"][7]), abs=1e-5)
    own = softmax["exponentials"][softmax["classes"].index(7)]
    assert own / (sum(softmax["exponentials"]) + softmax["rest"]["sum"]) == pytest.approx(
        float(trace.output[7]), rel=1e-5
    )
    assert softmax["loss"] == pytest.approx(-float(trace.output[99].log()), rel=1e-5)


def test_the_busiest_frame_with_the_longest_explanation_fits_in_16_kb(server):
    scene = {"model": "digits", "strokes": SEVEN, "distortion": {"noise": 1}}
    views = [{"layer": name} for name in trace_of(SEVEN)]
    with live(server) as socket:
        socket.send(
            json.dumps({"scene": scene, "views": views, "cell": {"layer": "conv2", "index": [0, 3, 3]}})
        )
        assert 8000 < len(socket.recv()) <= 16_000


@pytest.mark.parametrize(
    "cell",
    [
        {"layer": "nowhere"},
        {"layer": "conv1", "index": [8, 0, 0]},
        {"layer": "input", "index": [0]},
        {"layer": "softmax", "trueClass": 10},
    ],
)
def test_a_cell_that_does_not_exist_gets_a_message(server, cell):
    with live(server) as socket:
        assert "went wrong" not in look(socket, more={"cell": cell}, strokes=SEVEN)[0]["error"]


@pytest.mark.parametrize(
    ("route", "body", "reason"),
    [
        ("accuracy", {"model": "wide"}, "no data set"),
        ("accuracy", {"edits": [{"layer": "conv1", "filter": 0, "bias": 1e9}]}, "not valid"),
        ("probes", {"edits": [{"layer": "dense1", "filter": 0}]}, "no such filter"),
        ("layer-map", {"layer": "input", "edits": [{"layer": "nowhere", "filter": 0}]}, "no layer"),
        ("layer-map", {"layer": "softmax"}, "no data map"),
        ("layer-map", {"model": "wide", "layer": "input"}, "data set"),
        ("layer-map", {"model": "no-classes", "layer": "input"}, "into classes"),
        ("why", {"strokes": SEVEN, "method": "gradcam", "layer": "dense1"}, "feature maps"),
        ("why", {"strokes": SEVEN, "method": "saliency", "target": 10}, "no such class"),
        ("why", {"model": "no-classes", "strokes": SEVEN, "method": "saliency"}, "not a classifier"),
    ],
)
def test_a_job_that_cannot_be_done_says_why(server, route, body, reason):
    assert reason in last_line(server, route, {"model": "digits"} | body)["error"]


def test_a_job_streams_its_progress_and_frames_are_answered_meanwhile(server):
    edit = {"layer": "conv1", "filter": 1, "bias": 0.123}
    with (
        post(server, "probes", {"model": "digits", "edits": [edit]}, stream=True) as job,
        live(server) as socket,
    ):
        assert 0 <= json.loads(next(job.iter_lines(chunk_size=1)))["progress"] < 1
        header, _ = look(socket, more={"mapLayers": ["relu3"]}, strokes=SEVEN, edits=[edit])
        assert header["prediction"]["best"] == 7 and not header["onMap"]["probes"]
