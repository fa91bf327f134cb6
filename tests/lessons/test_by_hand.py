"""Typed decimals give what a person gets by hand. Exact fractions are the reference."""

import itertools
import random
from fractions import Fraction

import pytest

from cnnviz.errors import CnnvizError
from cnnviz.lessons.kit.maths import num, percent, typed
from cnnviz.lessons.neuron import neuron
from tests.lessons.shown import Shown
from tests.lessons.test_course import check_code, check_formulas


def code_of(shown):
    exec(shown.page["code"], variables := {})
    return variables


def test_no_slider_setting_that_sums_to_zero_fires_a_threshold():
    for a, b in itertools.product(range(-50, 51, 3), repeat=2):
        if abs(a + 2 * b) <= 50:
            trace = neuron([1, 2], [a / 10, b / 10], -(a + 2 * b) / 10, "threshold")
            assert (trace["total"], trace.output) == (0, 0), (a, b)


@pytest.mark.parametrize("activation", ["threshold", "relu"])
@pytest.mark.parametrize(("w1", "w2", "bias"), [(0.3, 0.3, -0.9), (0.1, 0.1, -0.3), (4.9, -2.3, -0.3)])
def test_a_sum_of_zero_has_no_output_and_no_slope_on_the_page_or_in_its_code(activation, w1, w2, bias):
    shown = Shown("neuron", w1=w1, w2=w2, bias=bias, activation=activation)
    assert (shown["total"], shown["output"], shown["slope"]) == (0, 0, 0)
    assert code_of(shown)["output"] == 0 and "≈" not in shown.text


def test_a_tiny_sum_that_fires_is_not_shown_as_zero():
    shown = Shown("neuron", x1=0.001, w1=0.0001, w2=0, bias=0, activation="threshold")
    assert (shown.named["total"]["text"], shown["output"]) == ("0.0000001", 1)


def test_no_gradient_passes_a_relu_whose_input_is_exactly_zero():
    shown = Shown("backpropagation", image=";".join(["1,1,1"] * 5), filter="0.1,0.2;-0.3,0")
    assert shown["conv"] == shown["conv.grad"] == [[0, 0]] * 4
    assert not code_of(shown)["filter"].grad.any()
    assert "cannot learn" in shown.text


def test_a_long_product_keeps_its_digits():
    shown = Shown("convolution", image="123.45", filter="678.9")
    assert "83810.205 = 83810.205" in shown.text
    assert shown.named["output"]["texts"] == ["83810.205"]
    (explanation,) = (block["explanation"] for block in shown.blocks if block["type"] == "explanation")
    assert explanation["channels"][0]["products"] == [explanation["value"]] == [83810.205]
    assert float(code_of(shown)["output"]) == pytest.approx(83810.205, abs=1e-9)


def test_typed_weights_show_what_the_sum_uses():
    shown = Shown("convolution", image="9,16,9", filter="1/9,0.0625,-2/9")
    assert shown.named["filter"]["texts"] == ["1/9", "0.0625", "−2/9"]
    assert shown.named["image"]["overlay"] == ["×1/9", "×0.0625", "×−2/9"]
    assert shown["output"] == 0 and check_code(shown)


@pytest.mark.parametrize("seed", range(8))
def test_sums_of_random_decimals_are_exact(seed):
    rng = random.Random(seed)

    def numbers(count):
        return [Fraction(rng.randint(-99_999, 99_999), 100) for _ in range(count)]

    def link(values, columns):
        rows = (values[i : i + columns] for i in range(0, len(values), columns))
        return ";".join(",".join(str(float(x)) for x in row) for row in rows)

    def dot(left, right):
        return sum(a * b for a, b in zip(left, right, strict=True))

    def reads(shown, name):
        check_formulas(shown)
        block = shown.named[name]
        return Fraction(block.get("texts", [block.get("text")])[0].replace("−", "-"))

    x, w = numbers(36), numbers(24)
    assert reads(Shown("convolution", image=link(x[:9], 3), filter=link(w[:9], 3)), "output") == dot(
        x[:9], w[:9]
    )
    assert reads(Shown("pooling", image=link(x[:4], 2)), "average_pooled") == sum(x[:4]) / 4
    dense = Shown("dense", map1=link(x[:4], 2), map2=link(x[4:8], 2), weights=link(w, 8))
    assert reads(dense, "output") == dot(x[:8], w[:8]) + 1
    channels = Shown("channels", red=link(x, 6), red1=link(w[:9], 3))
    assert reads(channels, "red_sum") == dot(x[:3] + x[6:9] + x[12:15], w[:9])


def test_a_link_takes_a_fraction_for_any_decimal():
    assert Shown("neuron", x1="1/3", w1=3, w2="-1/2", bias=0)["total"] == 0
    assert Shown("dropout", rate="1/2").text == Shown("dropout").text
    for wrong in ("1/0", "1/x", "11/2", "1/2/3"):
        with pytest.raises(CnnvizError, match="The setting “x1” cannot be"):
            Shown("neuron", x1=wrong)


def test_a_result_that_does_not_end_costs_its_neighbours_no_digits():
    weights = ";".join(["1/3,0,0,0,0,0,0,0", "1/16,0,0,0,0,0,0,0", "0,0,0,0,0,0,0,0"])
    kernel = "1/3,0,0;0,0,0;0,0,0"
    red = ";".join(["1,0.1875,0,0,0,0"] * 6)
    for shown, name in [
        (Shown("convolution", image="1/3,1/16", filter="1"), "output"),
        (Shown("stride-and-padding", image="1/3,1/16;0,0", filter="1", stride=1), "output"),
        (
            Shown(
                "channels",
                red=red,
                red1=kernel,
                green1=kernel.replace("1/3", "0"),
                biases="0,0,0,0",
                blue1=kernel.replace("1/3", "0"),
            ),
            "map1",
        ),
        (Shown("pooling", image="1/3,1/16", window=1, stride=1), "average_pooled"),
        (Shown("dense", weights=weights, biases="0,0,0"), "output"),
    ]:
        assert shown.named[name]["texts"][:2] == ["0.333", "0.0625"], shown.page["title"]


def test_halves_round_as_at_school():
    assert [num(x, 2) for x in (0.125, 1.005, 0.285, -0.625, -0.001)] == [
        "0.13",
        "1.01",
        "0.29",
        "−0.63",
        "0",
    ]
    assert (num(2.5, 0), num(100), percent(0.0625), typed(1 / 3), num(1 / 3)) == (
        "3",
        "100",
        "6.3%",
        "1/3",
        "0.333",
    )
