"""The numbers that lecturers have on their slides."""

import itertools

import numpy as np
import pytest
import torch
import torch.nn.functional as F
from pytest import approx

from tests.lessons.shown import Shown


def test_a_neuron():
    shown = Shown("neuron")
    assert (shown["total"], round(shown["output"], 3)) == (0.5, 0.622)
    assert shown["slope"] == approx(shown["output"] * (1 - shown["output"]))
    slopes = [Shown("neuron", activation=name)["slope"] for name in ("threshold", "relu", "tanh")]
    assert slopes == approx([0, 1, 1 - np.tanh(0.5) ** 2])


def test_a_shifted_curve_needs_a_bias():
    assert (
        min(Shown("neuron", fit_weight=weight, fit_bias=-4)["gap"] for weight in np.linspace(-5, 5, 21))
        > 0.48
    )
    assert Shown("neuron", fit_weight=2, fit_bias=-4, with_bias="yes")["gap"] == 0


def test_xor_is_solved_with_the_relu_and_by_no_weights_without_it():
    assert Shown("layers")["outputs"] == [0, 1, 1, 0]
    assert "XOR is solved" in Shown("layers").text
    rng = np.random.default_rng(0)
    for _ in range(10):
        a, b, c, d, e, f = rng.integers(-4, 5, 6)
        shown = Shown(
            "layers", "Without the ReLU", hidden_weights=f"{a},{b};{c},{d}", output_weights=f"{e},{f}"
        )
        y = shown["outputs"]
        assert y[0] + y[3] == y[1] + y[2]  # true of anything straight, and false of XOR
        assert "XOR is not solved" in shown.text


def test_counting_pixels():
    shown = Shown("pixels", digit=70_000)
    assert (shown["count"], shown["images"]) == (786_432, 70_000)


def test_a_vertical_edge():
    assert Shown("convolution")["output"] == [[0, 30, 30, 0]] * 4


def test_a_stride_that_does_not_fit():
    shown = Shown("stride-and-padding")
    assert r"\frac{10 + 2 × 0 − 5}{2} + 1 = 3.5" in shown.text
    assert np.shape(shown["output"]) == (3, 3)
    assert shown.named["image"]["dropped"] == [1, 1]
    along = [1, 1, 2, 2, 3, 2, 2, 1, 1, 0]
    assert shown["uses"] == np.outer(along, along).tolist()
    assert "Stride 1" in shown.offers


@pytest.mark.parametrize(
    ("example", "side"),
    [
        ("Stride 1", 6),
        ("Padding 2", 10),
        ("Size 6, window 2", 5),
        ("…with stride 2", 3),
        ("Size 6, window 3", 4),
    ],
)
def test_strides_that_fit(example, side):
    shown = Shown("stride-and-padding", example)
    assert np.shape(shown["output"]) == (side, side)
    assert not shown.offers


def test_padding_with_a_stride():
    assert Shown("stride-and-padding", "Padded 5×5")["output"] == [[1, 5, 6], [7, 8, 3], [3, 10, 4]]


def test_n_filters_make_n_maps():
    for n in (1, 2, 4):
        shown = Shown("channels", filters=n)
        assert [np.shape(shown[name]) for name in shown.named if name.startswith("map")] == [(4, 4)] * n
        assert f"6×6×3 → 4×4×{n}" in shown.text
        assert (
            shown["red_sum"] + shown["green_sum"] + shown["blue_sum"] + 1
            == shown["total"]
            == shown["map1"][0][0]
        )


def test_counting_weights():
    shown = Shown("weight-sharing")
    assert [shown[name] for name in ("dense_each", "local_each", "local", "shared")] == [
        786_432,
        75,
        98_304_000,
        375,
    ]
    wirings = [Shown("weight-sharing", step=step).named["wiring"] for step in range(3)]
    assert [sum(not edge["gone"] for edge in wiring["edges"]) for wiring in wirings] == [120, 30, 30]
    assert "3 different weights" in wirings[2]["title"]


def test_a_map_slides_with_its_digit():
    before, after = (np.array(Shown("weight-sharing", right=right)["feature_map"]) for right in (4, 17))
    assert before.any() and np.array_equal(np.roll(before, 13, 1), after)


def test_pooling():
    assert Shown("pooling")["max_pooled"] == [[4, 8], [5, 6]]
    block = Shown("pooling", "One block, three answers")
    assert [block[f"{rule}_pooled"] for rule in ("max", "average", "median")] == [8, 4, 3.5]
    assert [Shown("pooling", f"Median of {n}")["median_pooled"] for n in ("four", "five")] == [5, 7]
    assert np.shape(Shown("pooling", photo_window=12)["max_photo"]) == (3, 8, 8)


def test_two_contrasts_normalize_to_nearly_the_same():
    shown = Shown("normalization")
    assert shown["before"] > 0.4 and shown["after"] < 0.01
    assert np.abs(np.subtract(shown["bright_pool"], shown["dim_pool"])).mean() < 0.02
    shadowed = Shown("normalization", "A deep shadow")
    assert shadowed["after"] < shadowed["before"]


def test_flattening():
    shown = Shown("dense")
    assert (shown["length"], shown["vector"]) == (9216, [1, 0, 2, 3, 0, 4, 1, 0])
    assert shown["output"] == (np.array(shown["weights"]) @ shown["vector"] + shown["biases"]).tolist()


def test_softmax_and_its_losses():
    shown = Shown("softmax")
    assert shown.named["probabilities"]["texts"] == ["0.659", "0.242", "0.099"]
    assert (shown["one_hot"], shown.named["one_hot"]["rowLabels"]) == (
        np.eye(3).tolist(),
        ("dog", "cat", "horse"),
    )
    likely = Shown("softmax", "0.8 on the true class")
    assert likely["probabilities"][0] == approx(0.8)
    assert (likely.named["cross_entropy"]["text"], likely["squared_error"]) == ("0.223", approx(0.06))


@pytest.mark.parametrize(("seed", "truth"), list(itertools.product(range(4), "AB")))
def test_every_gradient_shown_is_autograds(seed, truth):
    rng = np.random.default_rng(seed)
    typed = {"image": (5, 3), "filter": (2, 2), "weights": (2, 2)}
    typed = {
        key: ";".join(",".join(map(str, row)) for row in rng.normal(size=size).round(2))
        for key, size in typed.items()
    }
    shown = Shown("backpropagation", truth=truth, **(typed if seed else {}))
    values = {name: torch.tensor(shown[name], requires_grad=True) for name in ("filter", "weights")}
    values["conv"] = F.conv2d(torch.tensor(shown["image"])[None], values["filter"][None, None])[0]
    values["relu"] = values["conv"].relu()
    values["pooled"] = F.max_pool2d(values["relu"][None], 2).flatten()
    values["scores"] = values["weights"] @ values["pooled"]
    loss = -values["scores"].softmax(0)["AB".index(truth)].log()
    gradients = torch.autograd.grad(loss, list(values.values()))
    assert {f"{name}.grad" for name in values} == {name for name in shown.named if name.endswith(".grad")}
    for name, gradient in zip(values, gradients, strict=True):
        assert np.array(shown[f"{name}.grad"]) == approx(gradient.numpy(), abs=1e-5)


def test_a_small_step_lowers_the_loss_and_a_large_one_raises_it():
    good, wild = Shown("backpropagation"), Shown("backpropagation", "A learning rate that is too high")
    assert good["new_loss"] < good["loss"] < wild["new_loss"]
    assert "The loss fell" in good.text and "The loss rose" in wild.text


def test_fractions_that_add_up_exactly_are_equal():
    ninths = ";".join(["1/9,1/9,1/9"] * 3)
    assert "8/9 + 1 = 5" in Shown("convolution", image="1,2,3;4,5,6;7,8,9", filter=ninths).text
    assert "1/9 ≈ 0.111" in Shown("convolution", image="0,0,0;0,0,0;0,0,1", filter=ninths).text
    assert "{1 − 1/3} = 1.5" in Shown("dropout", rate="1/3").text
