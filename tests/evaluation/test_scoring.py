"""`cnnviz score` and `cnnviz.evaluate`, against a plain PyTorch loop and scikit-learn."""

import gc
import gzip
import json
from dataclasses import replace

import numpy as np
import pytest
import torch
from PIL import Image
from sklearn import metrics
from sklearn.calibration import calibration_curve
from torch import nn
from torch.utils.data import DataLoader, IterableDataset, TensorDataset

import cnnviz
from cnnviz.cli import main
from cnnviz.datasets import mnist
from cnnviz.evaluation import Evaluation
from tests.pretend_gpu import pretend_gpu

NAMES = ["red", "green", "blue"]  # not in the order of their folders
MEAN, STD = 0.4, 0.3


@pytest.fixture(autouse=True)
def own_home(empty_home):
    pass


@pytest.fixture(scope="module")
def student():
    """A model that is right about two times in three, its pictures, their labels, and its probabilities."""
    torch.manual_seed(0)
    labels = torch.randint(3, (300,))
    tint = 30 * torch.eye(3)[labels] + 50 * torch.rand(300, 3)
    images = (torch.rand(300, 3, 16, 16) * 170 + tint[:, :, None, None]).byte()
    module = nn.Sequential(
        nn.Conv2d(3, 3, 3), nn.ReLU(), nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Linear(3, 3)
    )
    with torch.no_grad():
        module[0].weight.copy_(torch.eye(3)[:, :, None, None] / 9)
        module[0].bias.fill_(1)
        module[4].weight.copy_(8 * torch.eye(3))
        return module.eval(), images, labels, module((images / 255 - MEAN) / STD).softmax(1)


@pytest.fixture(scope="module")
def network(student):
    example = (student[1][:8] / 255 - MEAN) / STD
    return cnnviz.from_torch(student[0], example, classes=NAMES, mean=MEAN, std=STD, preparation="photo")


def command(capsys, *words):
    assert main(["score", *map(str, words), "--json"]) == 0
    (line,) = capsys.readouterr().out.splitlines()
    return json.loads(line, parse_constant=pytest.fail)


def as_folders(folder, images, labels, names=NAMES):
    for row, (image, label) in enumerate(zip(images, labels, strict=True)):
        (folder / names[label]).mkdir(parents=True, exist_ok=True)
        Image.fromarray(image.permute(1, 2, 0).numpy()).save(folder / names[label] / f"{row}.png")
    return folder


def test_the_command_and_the_function_give_what_pytorch_and_scikit_learn_do(
    student, network, tmp_path, capsys
):
    _, images, labels, probabilities = student
    confidences, predictions = probabilities.max(1)
    network.save(tmp_path / "m.safetensors")
    folder = as_folders(tmp_path / "pictures", images, labels)
    printed = command(capsys, tmp_path / "m.safetensors", "--data", folder)
    returned = cnnviz.evaluate(network, folder)

    assert 0.5 < printed["accuracy"] == returned.accuracy == metrics.accuracy_score(labels, predictions) < 0.9
    assert (printed["count"], returned.count, printed["part"], printed["classes"]) == (300, 300, "all", NAMES)
    assert (
        printed["confusion"]
        == returned.confusion.tolist()
        == metrics.confusion_matrix(labels, predictions).tolist()
    )
    assert printed["precision"] == pytest.approx(metrics.precision_score(labels, predictions, average=None))
    assert printed["recall"] == pytest.approx(metrics.recall_score(labels, predictions, average=None))

    wrong = sorted((labels != predictions).nonzero().flatten().tolist(), key=lambda row: -confidences[row])
    assert printed["mistakes"] == [mistake._asdict() for mistake in returned.mistakes]
    assert [(x.name, x.label, x.predicted) for x in returned.mistakes] == [
        (f"{NAMES[labels[row]]}/{row}.png", NAMES[labels[row]], NAMES[predictions[row]]) for row in wrong
    ]
    assert [x.confidence for x in returned.mistakes] == pytest.approx(confidences[wrong].tolist(), abs=1e-5)
    assert list(returned.pictures) == [x.row for x in returned.mistakes[:8]]
    assert np.array_equal(returned.pictures[returned.mistakes[0].row], images[wrong[0]].permute(1, 2, 0))


@pytest.mark.parametrize("seed", range(5))
def test_calibration_is_scikit_learns(seed):
    generator = torch.Generator().manual_seed(seed)
    probabilities = (3 * torch.randn(200, 4, generator=generator)).softmax(1)
    evaluation = Evaluation.of(tuple("abcd"), probabilities, torch.randint(4, (200,), generator=generator))
    accuracies, confidences = calibration_curve(evaluation.right, evaluation.confidences, n_bins=15)
    counts = np.histogram(evaluation.confidences, 15, (0, 1))[0]
    assert evaluation.calibration.accuracies.tolist() == pytest.approx(accuracies)
    assert evaluation.calibration.confidences.tolist() == pytest.approx(confidences)
    assert evaluation.calibration.error == pytest.approx(
        abs(accuracies - confidences) @ counts[counts > 0] / 200
    )


def test_a_module_is_scored_on_what_its_owner_feeds_it(student):
    module, images, labels, probabilities = student
    loader = DataLoader(TensorDataset((images / 255 - MEAN) / STD, labels), batch_size=32)
    evaluation = cnnviz.evaluate(module, loader, classes=NAMES)
    assert evaluation.classes == tuple(NAMES)
    assert evaluation.predictions.tolist() == probabilities.argmax(1).tolist()


def test_a_class_with_no_pictures_has_no_recall(student, network, tmp_path, capsys):
    _, images, labels, _ = student
    network.save(tmp_path / "m.safetensors")
    folder = as_folders(tmp_path / "pictures", images[labels > 0], labels[labels > 0])
    printed = command(capsys, tmp_path / "m.safetensors", "--data", folder)
    assert (printed["recall"][0], printed["confusion"][0]) == (None, [0, 0, 0])


def test_in_words_it_names_the_mistakes_and_what_it_skipped(student, network, tmp_path, capsys):
    network.save(tmp_path / "m.safetensors")
    folder = as_folders(tmp_path / "pictures", *student[1:3])
    (folder / "red" / "cut\x1b[2J.png").write_bytes(b"\x89PNG")
    assert main(["score", str(tmp_path / "m.safetensors"), "--data", str(folder)]) == 0
    printed = capsys.readouterr()
    evaluation = cnnviz.evaluate(network, folder)
    assert f"{300 - len(evaluation.mistakes)} of 300 pictures are right" in printed.out
    assert evaluation.mistakes[0].name in printed.out
    assert "Skipped red/cut\\x1b[2J.png" in printed.err


def test_with_no_data_a_model_is_scored_on_its_own(network, capsys):
    images, labels = mnist.load("test")
    answers = cnnviz.load("digits", "cpu").forward(images[:, None] / 255)["softmax"].argmax(1)
    printed = command(capsys, "digits")
    assert printed["confusion"] == metrics.confusion_matrix(labels, answers).tolist()
    assert printed["part"] == "test"
    wrong = {f"Test picture {int(row)}" for row in (answers != labels).nonzero()}
    assert {mistake["name"] for mistake in printed["mistakes"]} == wrong
    with pytest.raises(cnnviz.CnnvizError, match="no data of its own"):
        cnnviz.evaluate(network)


def test_a_bundled_model_keeps_its_own_figures(tmp_path, capsys):
    with gzip.open(pens := tmp_path / "pens.jsonl.gz", "wt") as file:
        file.write(json.dumps({"label": 1, "writer": 6, "strokes": [[[250, 50], [250, 450]]]}))
    for more in ([], ["--data", pens]):
        assert set(command(capsys, "lenet5", *more)) == {"test_accuracy", "padded_accuracy"}
    objects = cnnviz.load("objects")
    folder = as_folders(
        tmp_path / "c", torch.randint(255, (10, 3, 32, 32)).byte(), range(10), objects.classes
    )
    printed = command(capsys, "objects", "--data", folder)
    assert printed["test_accuracy"] == printed["accuracy"] and "calibration_error" in printed


def test_what_cannot_be_scored_is_named(student, network, tmp_path):
    _, images, labels, _ = student
    with pytest.raises(cnnviz.CnnvizError, match="no class named “teal”"):
        cnnviz.evaluate(network, as_folders(tmp_path, images[:9], labels[:9], ["red", "green", "teal"]))
    with pytest.raises(cnnviz.CnnvizError, match="does not give one class"):
        cnnviz.evaluate("super-resolution", (images, labels))
    huge = network.with_weights({key: 1e30 * x.abs() for key, x in network.weights.items()})
    with pytest.raises(cnnviz.CnnvizError, match="makes the model give NaN"):
        cnnviz.evaluate(huge, (images, labels))


def test_fashion_mnists_own_files_are_not_passed_off_as_cnnvizs_copy(student, network):
    fashion, labels = replace(network, dataset="fashion-mnist"), student[2]
    on_black = torch.nn.functional.pad(student[1][:, :, 2:-2, 2:-2], [2] * 4)
    with pytest.raises(cnnviz.CnnvizError, match="light on black"):
        cnnviz.evaluate(fashion, (on_black, labels))
    assert cnnviz.evaluate(fashion, (255 - on_black, labels)).count == 300


def test_pictures_are_let_go_as_a_stream_is_scored(network):
    def alive():
        return sum(x.numel() for x in gc.get_objects() if type(x) is torch.Tensor)

    class Stream(IterableDataset):
        def __iter__(self):
            for row in range(3000):
                if row in (1280, 2560):
                    seen.append(alive())
                yield torch.randint(255, (3, 64, 64), dtype=torch.uint8), row % 3

    seen = []
    assert cnnviz.evaluate(network, Stream()).count == 3000
    assert seen[-1] - seen[-2] < 200 * 3 * 64 * 64


@pytest.mark.parametrize("kind", ["cuda", "mps"])
def test_a_gpu_gives_the_same_answers(student, network, kind):
    _, images, labels, probabilities = student
    with pretend_gpu(kind):
        evaluation = cnnviz.evaluate(network.to(kind), (images, labels))
    assert evaluation.confidences.tolist() == pytest.approx(probabilities.amax(1).tolist(), abs=1e-5)
