import itertools

import pytest
import torch
import torch.nn.functional as F
from torch.testing import assert_close

import cnnviz
from cnnviz.interpret.gradcam import cam_layers, grad_cam, grad_cam_of
from cnnviz.interpret.occlusion import occlusion
from cnnviz.interpret.path import cell_on_path
from cnnviz.interpret.saliency import saliency
from cnnviz.network import Architecture, InputSpec, Network
from cnnviz.network.geometry import footprint, receptive_field
from cnnviz.network.layers import Conv, Dense, Flatten, Softmax
from cnnviz.work import Early, finish
from tests.models import MODELS, build
from tests.sketches import SEVEN, trace_of

METHODS = {
    "gradcam": lambda network, x, target: grad_cam(network, x, target, "relu1"),
    "saliency": saliency,
    "occlusion": lambda network, x, target: finish(occlusion(network, x, target)),
}


@pytest.fixture(scope="module")
def digits():
    return cnnviz.load("digits", "cpu")


def linear(shape):
    spec = InputSpec(shape, "photo")
    network = Network.untrained(Architecture(spec, [Flatten("f"), Dense("d", 2), Softmax("s")], "ab"))
    x = torch.rand(shape, generator=torch.Generator().manual_seed(0))
    return network, x, network.weights["d.weight"][1].view(shape)


def test_grad_cam_before_a_global_pool_is_the_class_activation_map():
    """The paper's own check: there the importances are the dense layer's weights."""
    network = build("wide")
    trace = trace_of(SEVEN, network)
    for target in range(3):
        maps = trace["relu2"]
        cam = torch.einsum("k,khw->hw", network.weights["scores.weight"][target], maps).relu()
        assert_close(grad_cam(network, trace["input"], target, "relu2") * maps[0].numel(), cam)


@pytest.mark.parametrize("name", ["every-kind", "digits"])
def test_grad_cam_from_a_trace_is_what_a_whole_backward_pass_gives(name):
    """At every layer, in a branch that a skip connection goes round too."""
    network = build(name) if name in MODELS else cnnviz.load(name, "cpu")
    with torch.inference_mode():  # as in a batch on the server
        trace = trace_of(SEVEN, network)
    outputs, peaks = network.forward(trace["input"][None].clone().requires_grad_()), []
    for layer, target in itertools.product(cam_layers(network.architecture), range(3)):
        score = outputs[network.architecture.scores][0, target]
        (gradient,) = torch.autograd.grad(score, outputs[layer], retain_graph=True)
        expected = torch.einsum("k,khw->hw", gradient[0].mean((1, 2)), outputs[layer][0]).relu()
        assert_close(grad_cam_of(network, trace, target, layer), expected, atol=1e-7, rtol=1e-4)
        peaks.append(expected.max())
    assert max(peaks) > 1e-4


def test_a_layer_that_does_not_lead_to_the_answer_has_no_evidence():
    layers = [Conv("aside", 2, 3), Flatten("f", inputs=("input",)), Dense("d", 2), Softmax("s")]
    network = Network.untrained(Architecture(InputSpec((1, 5, 5), "photo"), layers, "ab"))
    assert grad_cam(network, torch.ones(1, 5, 5), 0, "aside").equal(torch.zeros(3, 3))


def test_a_map_lies_over_the_middle_of_what_its_cells_read(digits):
    architecture = digits.architecture
    assert footprint(architecture, "conv1") == (2, 2, 24, 24)
    assert footprint(architecture, "pool2") == (6, 6, 16, 16)
    assert receptive_field(architecture, "pool2", (0, 0, 0))[1] == range(16)  # its middle is 6 + 4 ÷ 2
    assert (
        footprint(MODELS["every-kind"], "relu") == footprint(MODELS["every-kind"], "input") == (0, 0, 20, 24)
    )


def test_a_linear_models_saliency_is_its_weights():
    network, x, weights = linear((3, 4, 5))
    found = saliency(network, x, 1)
    assert_close(found.abs(), weights.abs().amax(0))
    assert (found == weights).any(0).all()


def test_a_linear_models_occlusion_is_what_its_patches_contributed():
    network, x, weights = linear((3, 28, 28))
    lost = F.avg_pool2d((weights * (x - 0.5)).sum(0, keepdim=True), 4, 2) * 16

    def spread(values):
        return F.conv_transpose2d(values, torch.ones(1, 1, 4, 4), stride=2)[0]

    assert_close(finish(occlusion(network, x, 1)), spread(lost) / spread(torch.ones_like(lost)))

    work = occlusion(network, x, 1, preview=lambda coarse: coarse)
    first, second = (progress.result for progress in work if isinstance(progress, Early))
    assert_close(first[2::8, 2::8], lost[0, ::4, ::4])
    assert_close(second, torch.kron(lost[0, ::2, ::2], torch.ones(4, 4)))
    assert_close(finish(occlusion(network, x, 1, preview=len)), finish(occlusion(network, x, 1)))


def test_occlusion_of_an_input_that_its_patches_do_not_divide():
    network, x, weights = linear((3, 37, 5))
    falls, counts = torch.zeros(37, 5), torch.zeros(37, 5)
    for top in range(0, 33, 2):
        falls[top : top + 5] += (weights * (x - 0.5))[:, top : top + 5].sum((0, 1))
        counts[top : top + 5] += 1
    assert_close(finish(occlusion(network, x, 1, preview=len)), falls / counts)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("key", ["conv1.weight", "conv2.weight", "dense1.weight", "scores.weight"])
def test_evidence_changes_when_any_layers_weights_are_scrambled(digits, method, key):
    x, weights = trace_of(SEVEN)["input"], digits.weights[key]
    order = torch.randperm(weights.numel(), generator=torch.Generator().manual_seed(0))
    scrambled = digits.with_weights({key: weights.flatten()[order].view_as(weights)})
    before, after = (METHODS[method](network, x, 7).flatten() for network in (digits, scrambled))
    assert before.any()
    assert F.cosine_similarity(before, after, dim=0) < 0.9
    assert not x.requires_grad


@pytest.mark.parametrize("name", ["digits", "every-kind"])
def test_each_cell_on_the_path_reads_the_one_before(digits, name):
    network = digits if name == "digits" else build(name)
    trace = trace_of(SEVEN, network)
    cells = {name: cell_on_path(trace, name) for name in trace}
    assert cells["softmax"] == cells["scores"] == (int(trace.output.argmax()),)
    for layer in network.layers:
        region = network.architecture.reads(layer, cells[layer.name])[-1][1]
        assert cells[layer.inputs[-1]] in itertools.product(*region)
