"""The Evaluate page's figures and statistics, against scikit-learn and sums done by hand."""

import csv
import io
import math
from dataclasses import replace

import numpy as np
import pytest
import torch
import torch.nn.functional as F
from sklearn import calibration, metrics

from cnnviz.evaluation import Evaluation
from cnnviz.evaluation.comparison import Comparison
from cnnviz.evaluation.spreadsheet import as_csv
from cnnviz.evaluation.uncertainty import chance_of_gap, interval
from cnnviz.figures.calibration import calibration_curve
from cnnviz.figures.confusion import confusion_matrix, grid_for
from cnnviz.figures.names import short_names
from cnnviz.figures.spotlight import over_input, spotlight
from cnnviz.network import InputSpec
from cnnviz.training import Report


def guesses(classes, present, count=3000):
    """Scores that are right about half the time, for pictures of the first few classes."""
    random = torch.Generator().manual_seed(classes)
    labels = torch.arange(count) % present
    logits = 2 * torch.randn(count, classes, generator=random) + F.one_hot(labels, classes) * math.log(
        classes
    )
    return logits, labels


def evaluation_of(classes, present):
    logits, labels = guesses(classes, present)
    return Evaluation.of(tuple(f"class {n}" for n in range(classes)), logits.softmax(1), labels)


def answers(classes, labels, predictions):
    labels, predictions = ([classes.index(name) for name in names] for names in (labels, predictions))
    count = len(labels)
    return Evaluation(
        classes, torch.arange(count), torch.tensor(labels), torch.tensor(predictions), torch.ones(count)
    )


@pytest.mark.parametrize("width", [310, 660])
@pytest.mark.parametrize(
    ("classes", "present"), [(2, 2), (2, 1), (10, 10), (200, 200), (1000, 3), (1000, 1000)]
)
def test_each_cell_is_true_and_each_row_adds_up(classes, present, width):
    evaluation = evaluation_of(classes, present)
    expected = metrics.confusion_matrix(evaluation.labels, evaluation.predictions, labels=range(classes))
    grid = grid_for(evaluation, width)
    cells, numbers, *_ = confusion_matrix(evaluation, grid, width, "light").data
    across = len(cells.x) // len(grid.rows)
    written = {y * across + x: text for x, y, text in zip(numbers.x, numbers.y, numbers.text, strict=True)}
    sums = dict.fromkeys(grid.rows, 0)
    for place, ((true, predicted), tip) in enumerate(zip(cells.customdata, cells.hovertext, strict=True)):
        count = int(tip.split("<br>")[1].split()[0].replace(",", ""))
        assert predicted is None or count == expected[true, predicted]
        assert (f"{count:,}" in written[place]) if count else place not in written
        sums[true] += count
    assert list(sums.values()) == expected[grid.rows].sum(1).tolist()
    assert across * 22 < width
    np.fill_diagonal(expected, 0)
    assert (
        max(expected[true, predicted] for true in grid.rows for predicted in grid.columns) == expected.max()
    )


def test_the_calibration_curve_and_a_runs_report():
    logits, labels = guesses(10, 10)
    confidences, predictions = logits.softmax(1).max(1)
    right = predictions == labels
    accuracies, means = calibration.calibration_curve(right, confidences, n_bins=15)
    counts = np.histogram(confidences, 15, (0, 1))[0]
    _, curve, bars = calibration_curve(evaluation_of(10, 10).calibration, 660, "dark").data
    assert curve.x == pytest.approx(means) and curve.y == pytest.approx(accuracies)
    assert list(bars.y) == counts[counts > 0].tolist()
    assert bars.x == pytest.approx((counts.nonzero()[0] + 0.5) / 15)

    report = Report.of(logits, labels)
    assert report.accuracy == metrics.accuracy_score(labels, predictions)
    assert report.calibration_error == pytest.approx(np.average(abs(accuracies - means), weights=bars.y))


def test_the_interval_is_wilsons_and_the_test_is_mcnemars():
    for right, count in [(10, 10), (0, 3), (210, 300)]:
        z = 1.959964
        middle = (right + z**2 / 2) / (count + z**2)
        half = z * math.sqrt(right * (count - right) / count + z**2 / 4) / (count + z**2)
        assert interval(right, count) == pytest.approx((middle - half, middle + half), abs=1e-6)
    assert chance_of_gap(1, 9) == pytest.approx(2 * (1 + 10) / 2**10)
    assert chance_of_gap(0, 0) == 1


def test_two_models_are_lined_up_by_class_and_not_by_number():
    first = answers(
        ("cat", "dog", "fox", "hen"),
        ["cat", "cat", "dog", "dog", "cat", "cat"],
        ["cat", "dog", "fox", "fox", "cat", "dog"],
    )
    second = answers(
        ("fox", "Dog", "owl", "Cat"),
        ["Cat", "Cat", "Dog", "Dog", "Cat", "Cat"],
        ["Cat", "Dog", "fox", "owl", "Dog", "Cat"],
    )
    both = Comparison.of(first, second)
    assert both.disagree.tolist() == [False, False, False, True, True, True]
    assert both.only_first_right.nonzero().tolist() == [[4]]
    assert both.only_second_right.nonzero().tolist() == [[5]]

    fewer = Comparison.of(first, replace(second, rows=torch.tensor([0, 1, 2, 9, 4, 5])))
    assert fewer.first.rows.tolist() == fewer.second.rows.tolist() == [0, 1, 2, 4, 5]
    assert fewer.disagree.tolist() == [False, False, False, True, True]


def test_no_name_becomes_a_formula_in_a_spreadsheet():
    evaluation = answers(("=1+1", 'é, "x"'), ["=1+1", 'é, "x"'], ["=1+1", "=1+1"])
    evaluation = replace(evaluation, name_of=["@a.png", "b.png"].__getitem__)
    assert list(csv.reader(io.StringIO(as_csv(evaluation).decode("utf-8-sig"))))[1:] == [
        ["0", "'@a.png", "'=1+1", "'=1+1", "1.000000", "1"],
        ["1", "b.png", 'é, "x"', "'=1+1", "1.000000", "0"],
    ]


def test_short_names_keep_what_differs():
    assert short_names(("Tomato___Early_blight", "Tomato___Late_blight"), 18) == ["…Early…", "…Late…"]
    assert short_names(("cat", "a rather long name indeed"), 12) == ["cat", "a rath…ndeed"]
    assert short_names(("airplane", "airplanes", "", "x"), 7) == ["airpla… (0)", "airpla… (1)", "", "x"]


def test_grad_cam_lies_where_its_cells_do():
    cam, spec = torch.rand(3, 4, generator=torch.Generator().manual_seed(0)), InputSpec((1, 12, 16))
    enlarged = F.interpolate((cam / cam.max())[None, None], (24, 32), mode="bicubic")[0, 0]
    assert torch.allclose(over_input(cam, (0, 0, 12, 16), spec, (24, 32)), enlarged, atol=1e-5)
    inner = over_input(cam, (3, 4, 6, 8), spec, (48, 64))
    assert torch.allclose(inner[12:36, 16:48], enlarged, atol=1e-5) and not inner[:6].any()


def test_a_transposed_input_and_its_grad_cam_are_shown_upright():
    spec, cam = InputSpec((1, 8, 8), "photo", (0.5,), (0.25,), transposed=True), torch.zeros(2, 2)
    pixels = torch.ones(1, 8, 8)
    pixels[0, 7, 0], cam[1, 0] = 0, 1  # black at the bottom left, and evidence at the upright top right
    shown = np.asarray(spotlight(spec.from_pixels(pixels), spec, cam, (0, 0, 8, 8)))[..., 0]
    assert [shown[5, -5], shown[5, 5], shown[-5, 5]] == [255, 128, 0]
