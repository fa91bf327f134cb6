"""The server on other people's machines: with a GPU, and without uvloop."""

import base64
import os
import subprocess
import sys
from dataclasses import replace

import pytest
import torch

import cnnviz
from cnnviz.network import Architecture, Network
from cnnviz.server import models
from cnnviz.server.api import explore
from cnnviz.server.api.why import why
from cnnviz.server.messages import Filters, Subject, Why
from cnnviz.server.placement import CPU, PLACEMENT
from cnnviz.storage.workspace import OWNER
from cnnviz.work import finish
from cnnviz.zoo import famous
from tests.clips import on_paper
from tests.harness import CNNVIZ, ROOT, Server
from tests.models import build
from tests.pretend_gpu import pretend_gpu
from tests.server.client import live, look, post
from tests.server.test_features import request, results
from tests.server.test_runs import ask, until
from tests.server.test_video import jpeg
from tests.sketches import SEVEN, trace_of

BY_STREAMLIT = [sys.executable, "-m", "streamlit", "run", "app.py", "--server.port={port}"]

# Every Python that the server starts runs this first.
AN_APPLE_GPU_AND_NO_UVLOOP = """
import socket, sys
from tests.pretend_gpu import pretend_gpu

machine = pretend_gpu("mps")
machine.__enter__()
sys.modules["uvloop"] = None

def telling(send):
    def told(self, data, *more):
        if self.family != socket.AF_UNIX:
            print("NODELAY", bool(self.getsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY)), flush=True)
        return send(self, data, *more)
    return told

socket.socket.send = telling(socket.socket.send)
socket.socket.sendmsg = telling(socket.socket.sendmsg)
"""


@pytest.fixture(scope="module")
def started(tmp_path_factory):
    def start(command):
        folder = tmp_path_factory.mktemp("machine")
        (folder / "sitecustomize.py").write_text(AN_APPLE_GPU_AND_NO_UVLOOP)
        build("wide").save(folder / "models" / "wide.safetensors")
        env = {"PYTHONPATH": f"{folder}{os.pathsep}{ROOT}", "CNNVIZ_DEVICE": "mps"}
        return Server(folder, command, env=env)

    return start


@pytest.fixture(scope="module")
def mac(started):
    with started([*CNNVIZ, "--port={port}", "--no-browser"]) as server:
        yield server
        assert "Traceback" not in server.output, server.output


def delays_nothing(server):
    before = len(server.output)
    assert post(server, "menu", {}).ok
    with live(server) as socket:
        assert "prediction" in look(socket, strokes=SEVEN)[0]
    said = server.output[before:]
    return said.count("NODELAY True") >= 3 and "NODELAY False" not in said


def test_without_uvloop_no_answer_is_held_back(mac, started):
    assert delays_nothing(mac)
    with started(BY_STREAMLIT) as server:
        assert delays_nothing(server)


def test_with_mps_the_servers_threads_keep_to_the_cpu(mac):
    assert "(MPS) for training, and the CPU for the rest" in mac.output
    for model in ("digits", "wide"):
        assert ask(mac, "describe", model=model)["device"] == "CPU"
        with live(mac) as socket:
            frame, _ = look(socket, more={"cell": {"layer": "conv1"}}, model=model, strokes=SEVEN)
        assert "explanation" in frame
        why = post(mac, "why", {"model": model, "strokes": SEVEN, "method": "saliency"})
        assert "evidence" in why.text
    assert ask(mac, "save-model", model="digits", name="copy") == {"name": "copy"}


def test_with_mps_a_run_trains_there(mac):
    run = ask(mac, "train", data="mnist", start="digits", examples=64, settings={"epochs": 1})["run"]
    result = until(mac, run, "finished")["result"]
    assert result["device"] == "Apple GPU (MPS)" and result["test"]["accuracy"] > 0.9


def test_with_cuda_only_a_large_network_goes_there(empty_home, monkeypatch):
    monkeypatch.setenv("CNNVIZ_DEVICE", "auto")
    monkeypatch.setattr(PLACEMENT, "training", CPU)  # so that it is put back
    monkeypatch.setattr(models, "HEAVY", 100_000_000)
    monkeypatch.setattr(models, "LOADED", models.Cache(0))
    build("wide").save(OWNER.models / "wide.safetensors")
    with pretend_gpu("cuda"):
        PLACEMENT.choose()
        small, large = (models.get(Subject(model=name), OWNER) for name in ("digits-untrained", "wide"))
        assert [models.describe(x, OWNER)["device"] for x in (small, large)] == ["CPU", "Pretend (CUDA)"]
        assert explore.filters(Filters(model="wide", layer="conv1", first=0, count=2), OWNER)["filters"]
        asked = Why(model="wide", strokes=SEVEN, method="gradcam", layer="relu2")
        assert finish(why(asked, large, OWNER))["evidence"]
    assert PLACEMENT.training.type == "cuda"


@pytest.mark.gpu
@pytest.mark.skipif(not torch.cuda.is_available(), reason="no CUDA")
def test_a_real_cuda_server_shows_the_cpus_numbers_and_trains(tmp_path):
    network = Network.untrained(famous.resnet18())
    network.save(tmp_path / "models" / "large.safetensors")
    scores = network.architecture.scores
    with Server(tmp_path, env={"CNNVIZ_DEVICE": "auto"}) as server, live(server) as socket:
        assert ask(server, "describe", model="large")["device"].endswith("(CUDA)")
        frame, _ = look(socket, more={"cell": {"layer": scores, "index": [7]}}, model="large", strokes=SEVEN)
        right = float(trace_of(SEVEN, network)[scores][7])
        assert frame["explanation"]["value"] == pytest.approx(right, abs=1e-5)
        run = ask(server, "train", data="mnist", start="digits", examples=64, settings={"epochs": 1})["run"]
        result = until(server, run, "finished")["result"]
        assert result["device"].endswith("(CUDA)") and result["test"]["accuracy"] > 0.9
        assert "Traceback" not in server.output, server.output


@pytest.mark.gpu
@pytest.mark.skipif(not torch.cuda.is_available(), reason="no CUDA")
def test_a_real_cuda_server_shows_what_the_cpu_shows_of_video_features_and_maps(tmp_path):
    small = cnnviz.load("digits", "cpu").architecture
    wide = [replace(layer, filters=512) if layer.kind == "conv" else layer for layer in small.layers]
    network = Network.untrained(Architecture(small.input, wide, small.classes), dataset="mnist")
    network.save(tmp_path / "models" / "large.safetensors")
    shot = {"jpeg": base64.b64encode(jpeg(on_paper(SEVEN))).decode()}
    channel = request("large", "conv2", 3)

    def shown(device):
        with Server(tmp_path, env={"CNNVIZ_DEVICE": device}) as server, live(server) as socket:
            assert device.upper() in ask(server, "describe", model="large")["device"]
            more = {"mapsFor": 7, "overVideo": {"camLayer": "relu2", "target": 7}}
            frame, _ = look(socket, [{"layer": "relu2", "count": 4}], more, model="large", shot=shot)
            numbers = [*frame["views"][0]["channels"], frame["overVideo"]["cam"]["evidence"]["limit"]]
            if device == "cuda":  # these would take the CPU a minute
                best = results(server, "patches", channel)[-1]["patches"][0]["value"]
                assert results(server, "ideal", channel)[-1]["value"] > best
                assert (
                    len(results(server, "layer-map", {"model": "large", "layer": "pool2"})[-1]["points"])
                    > 1000
                )
                assert results(server, "probes", {"model": "large"})[-1]["accuracies"]["pool2"] > 0.9
            assert "Traceback" not in server.output, server.output
            return numbers

    assert shown("cuda") == pytest.approx(shown("cpu"), rel=1e-3)


def test_under_streamlit_a_missing_device_is_one_line(tmp_path):
    env = os.environ | {"CNNVIZ_HOME": str(tmp_path), "CNNVIZ_DEVICE": "cuda:99"}
    command = [part.format(port=0) for part in BY_STREAMLIT]
    ended = subprocess.run(command, cwd=ROOT, env=env, capture_output=True, text=True, timeout=90)
    assert ended.returncode == 1 and "no cuda:99 device" in ended.stderr and "Traceback" not in ended.stderr
