import torch

from cnnviz.network import Architecture, InputSpec, Network
from cnnviz.network.layers import Conv, Flatten, MaxPool, Operand, Operation, ReLU, Softmax
from tests.network.cases import network_of

LAYERS = [Conv("conv", 2, 2), MaxPool("pool"), Flatten("flat"), Softmax("softmax")]
WEIGHTS = {
    "conv.weight": torch.tensor([1.0, 0, 0, -2, 0, 0, 0, 0]).view(2, 1, 2, 2),
    "conv.bias": torch.tensor([0.5, 0]),
}
NETWORK = Network(Architecture(InputSpec((1, 3, 3)), LAYERS, ["cat", "dog"]), WEIGHTS, "Pets")
TRACE = NETWORK.trace(torch.tensor([[[3.0, 0, 0], [0, 1, 0], [0, 0, 0]]]))


def test_a_network_prints_its_layers():
    assert repr(NETWORK).splitlines() == [
        "Network “Pets”: 4 layers, 10 weights",
        "layer    kind      output  weights",
        "input               1×3×3",
        "conv     Conv       2×2×2       10",
        "pool     Max pool   2×1×1",
        "flat     Flatten        2",
        "softmax  Softmax        2",
    ]


def test_a_trace_prints_its_answer_and_each_layers_range():
    lines = repr(TRACE).splitlines()
    assert lines[0] == "Trace of 4 layers: “cat”, with probability 0.8176"
    assert lines[3].split() == ["conv", "2×2×2", "0", "0.5", "1.5"]


def test_explanations_print_their_arithmetic():
    assert repr(TRACE.explain("conv", (0, 0, 0))).splitlines()[:4] == [
        "sum of 4 products 1 + bias 0.5 ≈ 1.5",
        "input  weight  product",
        "    3       1        3",
        "    1      -2       -2",
    ]
    assert repr(TRACE.explain("pool", (0, 0, 0))) == "max of 1.5, 0.5, 0.5, 1.5 ≈ 1.5"
    assert (
        repr(TRACE.explain("softmax", (0,)))
        == "exp(1.5) ÷ the sum of 2 exponentials ≈ 4.482 ÷ 5.482 ≈ 0.8176"
    )
    root = network_of((1, 1, 1), Operation("o", "square_root", (Operand((1,)),), (1,)))
    said = repr(root.trace(torch.full((1, 1, 1), 9)).explain("o", (0,)))
    assert said == "Square root gives 3. cnnviz has no arithmetic to show for it."


def test_a_deep_network_prints_its_two_ends():
    lines = repr(network_of((1, 1, 1), *(ReLU(f"relu{n}") for n in range(300)))).splitlines()
    assert (len(lines), lines[22], lines[-1].split()[0]) == (43, "… 261 more", "relu299")
