"""“Edit its layers” gives a net.py that loads the model's file, whatever data is chosen."""

import pytest
import safetensors.torch
import torch

import cnnviz
from cnnviz.building.design import Design, editable_copy, place
from cnnviz.network import Architecture, InputSpec, Network
from cnnviz.network.layers import Add, BatchNorm, Conv, Dense, Flatten, ReLU, Rescale, Softmax
from cnnviz.server.api import build
from cnnviz.server.messages import Subject
from cnnviz.storage.workspace import OWNER
from tests.models import MODELS

pytestmark = pytest.mark.usefixtures("empty_home")

IMPORTED = Architecture(
    InputSpec((3, 10, 14), "photo", mean=(0.4, 0.5, 0.6), std=(0.2,), bgr=True),
    [
        Rescale("mean picture", by_cell=True),
        Conv("features.0", 4, 3, padding=1),
        BatchNorm("features_0"),
        Conv("0", 4, 1),
        Add("if", inputs=("features.0", "0")),
        Conv("forward", 2, 3),
        ReLU("scores"),
        Flatten("x'\"\n"),
        Dense("/fc/Gemm", 5, bias=False),
        Softmax("probabilities"),
    ],
    list("abcde"),
)
SAVED = {"imported": IMPORTED, "every-kind": MODELS["every-kind"], "wide": MODELS["wide"]}


def with_random_weights(architecture):
    network, generator = Network.untrained(architecture), torch.Generator().manual_seed(0)
    return network.with_weights(
        {key: x + 0.1 * torch.rand(x.shape, generator=generator) for key, x in network.weights.items()}
    )


@pytest.mark.parametrize("name", ["digits", "lenet5", "objects", *SAVED])
def test_the_exported_module_loads_the_models_file_and_gives_its_scores(name, tmp_path):
    network = with_random_weights(SAVED[name]) if name in SAVED else cnnviz.load(name, "cpu")
    network.save(file := (OWNER.models if name in SAVED else tmp_path) / f"{name}.safetensors")
    design = Design.model_validate_json(build.design(Subject(model=name), OWNER)["design"].model_dump_json())
    sent = build.Draft(design=design, data="fashion-mnist").model_dump_json()
    checked = build.check(build.Draft.model_validate_json(sent), OWNER)
    assert checked["parameters"] == network.architecture.parameters

    exec(checked["code"], names := {})
    module = names["Net"]().eval()
    module.load_state_dict(safetensors.torch.load_file(file))
    module.load_state_dict(module.state_dict())
    x = torch.randn(3, *network.input_shape, generator=torch.Generator().manual_seed(0))
    torch.testing.assert_close(
        module(x), network.forward(x)[network.architecture.scores], atol=1e-3, rtol=1e-3
    )
    if name == "imported":
        assert "blue first.\n" in module.__doc__ and "[0.4, 0.5, 0.6], and divide by [0.2]" in module.__doc__


def test_a_new_layer_does_not_take_the_name_of_one_of_the_models():
    digits = editable_copy("digits", cnnviz.load("digits", "cpu").architecture)
    grown = Design(layers=[{"kind": "conv", "filters": 1, "size": 1}, *digits.layers])
    placed = place(grown, (1, 28, 28), 10)
    assert [row.name for row in placed[1:-2]] == [layer["name"] for layer in digits.layers]
    assert not any(row.problem for row in placed)
