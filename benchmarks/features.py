"""Seconds for an optimised input on one core, beside as many bare passes. And the pen's speed meanwhile.

python -m benchmarks.features [MODEL ...]

The weights are downloaded into CNNVIZ_HOME if they are not there.
"""

import json
import statistics
import sys
import threading
import time
from collections.abc import Callable
from urllib.request import urlopen

import torch
from playwright.sync_api import sync_playwright

from benchmarks.latency import draw, open_explore, report
from cnnviz import zoo
from cnnviz.interpret.channels import before_activation, output_of
from cnnviz.interpret.ideal_input import STEPS, ideal_input, picture_size
from cnnviz.network import Network
from cnnviz.server import models
from cnnviz.server.messages import Subject
from cnnviz.storage.workspace import Workspace, home
from cnnviz.work import finish
from tests.harness import Server, launch_chromium

LAYERS = {
    "resnet18": ["layer1.1.add", "layer2.1.add", "layer3.1.add", "layer4.1.add", "scores"],
    "mobilenetv3-small": ["blocks.2.2.add", "blocks.4.2.add", "scores"],
    "vgg16": ["conv3_3", "conv5_3"],
    "objects": ["conv4"],
    "digits": ["conv2"],
}


def seconds(work: Callable[[int], object]) -> float:
    """The median over three channels, in the core's own time."""
    times = []
    for channel in range(3):
        began = time.process_time()
        work(channel)
        times.append(time.process_time() - began)
    return statistics.median(times)


def time_layer(name: str, network: Network, layer: str) -> None:
    size = picture_size(network.architecture, layer)
    x = torch.randn(1, network.input_shape[0], *size, requires_grad=True)

    def bare_passes(channel: int) -> None:
        for _ in range(STEPS):
            torch.autograd.grad(output_of(network, layer, x)[0, channel].mean(), x)

    whole, bare = seconds(lambda channel: finish(ideal_input(network, layer, channel))), seconds(bare_passes)
    print(
        f"{name:<18} {layer:<15} {size[0]}×{size[1]}  {whole:5.2f} s each   "
        f"{STEPS} bare forward and backward passes {bare:5.2f} s",
        flush=True,
    )


def keep_optimising(url: str, model: str, layer: str, until: threading.Event) -> None:
    """Someone else's gallery. Each edit makes it new, so that the cache is no help."""
    first = next(layer.name for layer in zoo.load(model, "cpu").layers if layer.unit == "filter")
    for attempt in range(1000):
        edits = [{"layer": first, "filter": 0, "off": True}] * attempt
        body = {"model": model, "edits": edits, "channels": [{"layer": layer, "index": i} for i in range(4)]}
        urlopen(f"{url}/cnnviz/ideal", json.dumps(body).encode()).read()
        if until.is_set():
            return


def time_pen(names: list[str]) -> None:
    with sync_playwright() as playwright, Server(home()) as server:
        page = open_explore(launch_chromium(playwright), server.url)
        report("Move to painted in digits, on an idle server", draw(page, 200)["painted"])
        for name in sorted({"digits", "resnet18"} & set(names)):
            drawn = threading.Event()
            neighbour = threading.Thread(
                target=keep_optimising, args=(server.url, name, LAYERS[name][-1], drawn)
            )
            neighbour.start()
            report(f"  while a gallery of {name} is optimised", draw(page, 200)["painted"])
            drawn.set()
            neighbour.join()


def main() -> None:
    torch.set_num_threads(1)
    names = sys.argv[1:] or list(LAYERS)
    for name in names:
        zoo.load(name, "cpu")  # which downloads it
        network = models.get(Subject(model=name), Workspace()).quickest.to("cpu")
        for layer in LAYERS[name]:
            time_layer(name, network, before_activation(network.architecture, layer))
    time_pen(names)


if __name__ == "__main__":
    main()
