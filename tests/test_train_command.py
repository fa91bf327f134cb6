import json
import subprocess

import pytest
import torch

import cnnviz
from cnnviz.cli import main
from cnnviz.datasets import library
from cnnviz.storage.workspace import OWNER
from tests.datasets.pictures import in_folder, photo, two_classes, zipped
from tests.harness import CNNVIZ, ROOT
from tests.training.test_inputs import x_ray

SHORT = ["--data", "mnist", "--examples", "320", "--epochs", "1"]

pytestmark = pytest.mark.usefixtures("empty_home")


def test_the_defaults_reach_99_percent_on_mnist_with_honest_probabilities(tmp_path):
    out = tmp_path / "m.safetensors"
    command = [
        *CNNVIZ,
        "train",
        "--data",
        "mnist",
        "--device",
        "cpu",
        "--threads",
        "1",
        "--out",
        out,
        "--json",
    ]
    *points, last = map(json.loads, subprocess.check_output(command, cwd=ROOT).splitlines())
    assert last["test_accuracy"] >= 0.99 and last["calibration_error"] < 0.005
    assert last["device"] == "cpu" and 0 < points[-1]["seconds"] <= last["seconds"]
    assert cnnviz.load(out).dataset == "mnist"


def test_a_seed_fixes_the_model_and_nothing_is_replaced_unasked(capsys):
    def weights(*more):
        assert main(["train", *SHORT, "--name", "mine", *more]) == 0
        return cnnviz.load("mine").weights["conv1.weight"]

    first = weights("--seed", "5")
    assert main(["train", *SHORT, "--name", "mine"]) == 1 and "--force" in capsys.readouterr().err
    assert torch.equal(cnnviz.load("mine").weights["conv1.weight"], first)
    assert torch.equal(weights("--seed", "5", "--force"), first)
    assert not torch.equal(weights("--seed", "6", "--force"), first)


def test_a_diverged_run_fails_and_does_not_replace_a_good_model(capsys):
    main(["train", *SHORT, "--name", "mine"])
    wild = ["--arch", "perceptron", "--optimizer", "sgd", "--rate", "1000"]
    assert main(["train", *SHORT, *wild, "--name", "mine", "--force"]) == 1
    assert "diverged" in capsys.readouterr().err
    assert [cnnviz.load(name).layers[0].kind for name in ("mine", "mine-diverged")] == ["conv", "flatten"]


@pytest.mark.parametrize("form", ["folder", "zip"])
def test_from_own_pictures_to_a_prediction(form, tmp_path, capsys):
    files = two_classes("pets/", 8) | {"pets/cats/broken.jpg": b"oops"}
    in_folder(tmp_path, {**files, "pets.zip": zipped(files), "new.png": photo((0, 0, 190), 99, (90, 50))})
    data = tmp_path / ("pets" if form == "folder" else "pets.zip")
    assert main(["train", "--data", str(data), "--epochs", "40", "--name", "pets"]) == 0
    assert "broken.jpg: This file is not a picture" in capsys.readouterr().err
    main(["predict", str(tmp_path / "new.png"), "--model", "pets", "--json"])
    assert json.loads(capsys.readouterr().out)["label"] == "dogs"


def test_a_design_file_a_models_layers_and_fine_tuning(tmp_path):
    (design := tmp_path / "d.json").write_text('{"side": 8, "layers": [{"kind": "flatten"}]}', "utf-8-sig")
    for name, options in {
        "a": ["--arch", design],
        "b": ["--arch", "digits"],
        "c": ["--from", "digits", "--freeze", "conv2"],
    }.items():
        assert main(["train", *SHORT, "--name", name, *map(str, options)]) == 0
    a, b, c, digits = map(cnnviz.load, ["a", "b", "c", "digits"])
    assert (a.architecture.parameters, b.architecture.parameters) == (650, digits.architecture.parameters)
    assert [
        torch.equal(c.weights[key], digits.weights[key]) for key in ("conv2.weight", "dense1.weight")
    ] == [True, False]


@pytest.mark.parametrize(
    ("options", "reason"),
    [
        (["--data", "nowhere", "--name", "x"], "no folder or file"),
        ([*SHORT, "--name", "a/b"], "cannot have / in it"),
        ([*SHORT, "--name", "Digits"], "reserved"),
        ([*SHORT, "--out", "."], "is a folder"),
        ([*SHORT, "--name", "x", "--arch", "huge"], "Choose from classic, quick"),
        ([*SHORT, "--name", "x", "--rate", "fast"], "Learning rate should be a valid number"),
        ([*SHORT, "--name", "x", "--freeze", "conv1"], "--from"),
    ],
)
def test_mistakes_are_named_before_training(options, reason, capsys):
    assert main(["train", *options]) == 1
    error = capsys.readouterr().err
    assert reason in error and "Training" not in error


@pytest.mark.parametrize("folder", ["test_photos", "test_xrays"])
def test_test_pictures_are_not_trained_on_without_a_word(folder, tmp_path, capsys):
    in_folder(tmp_path, two_classes(f"pets/{folder}/"))
    command = ["train", "--epochs", "1", "--name", "x", "--data"]
    assert main([*command, str(tmp_path / "pets")]) == 1
    assert "only test or validation pictures" in capsys.readouterr().err
    assert main([*command, str(tmp_path / "pets" / folder)]) == 0
    assert "no fair test" in capsys.readouterr().err


@pytest.mark.parametrize(("epochs", "words"), [("1", "for 1 step."), ("2", "for 2 steps.")])
def test_steps_are_counted_in_good_english(epochs, words, tmp_path, capsys):
    in_folder(tmp_path / "pets", two_classes())
    assert main(["train", "--data", str(tmp_path / "pets"), "--epochs", epochs, "--name", "x"]) == 0
    assert words in capsys.readouterr().err


def test_brightness_alone_tells_twelve_bit_pictures_apart(tmp_path, capsys):
    files = {
        f"{split}_photos/{name}/{i}.png": x_ray(label, i)
        for split in ("training", "test")
        for label, name in enumerate(["dark", "light"])
        for i in range(8)
    }
    in_folder(tmp_path / "scans", files)
    in_folder(tmp_path, {f"{label}.png": x_ray(label, 99) for label in (0, 1)})
    assert main(["train", "--data", str(tmp_path / "scans"), "--epochs", "40", "--name", "scans"]) == 0
    capsys.readouterr()
    main(["predict", str(tmp_path / "0.png"), str(tmp_path / "1.png"), "--model", "scans", "--json"])
    assert [json.loads(line)["label"] for line in capsys.readouterr().out.splitlines()] == ["dark", "light"]


def test_a_saved_model_that_shares_a_built_in_name_is_not_swapped_in_silence(empty_home, capsys):
    for name in ("classic", "lenet5", "digits"):
        cnnviz.load("objects").save(empty_home / "models" / f"{name}.safetensors")
    own = cnnviz.load("objects").layers[0].filters
    for option, name in [("--arch", "classic"), ("--arch", "lenet5"), ("--from", "digits")]:
        assert main(["train", *SHORT, option, name, "--name", "made", "--force"]) == 0
        assert f"{name}.safetensors" in capsys.readouterr().err
        assert cnnviz.load("made").layers[0].filters != own
    assert main(["train", *SHORT, "--from", "digits.safetensors", "--name", "made", "--force"]) == 0
    assert cnnviz.load("made").layers[0].filters == own


def test_it_says_how_many_test_pictures_it_also_trained_on(tmp_path, capsys):
    folder = in_folder(tmp_path / "twice", two_classes("train/", 7) | two_classes("test/", 7))
    assert main(["train", "--data", str(folder), "--epochs", "1", "--name", "mine", "--json"]) == 0
    printed = capsys.readouterr()
    assert json.loads(printed.out.splitlines()[-1])["seen"] == 12  # two of the 14 went to validation
    assert "12 of the 14 test pictures are also" in printed.err


def test_damaged_data_is_called_damaged_and_is_listed(capsys):
    path = library.path_of(library.start_collection("Pets", ["a", "b"], "photo", OWNER), OWNER)
    path.write_bytes(path.read_bytes() + b"garbled")
    assert main(["train", "--data", "Pets", "--name", "mine"]) == 1
    assert "is damaged" in capsys.readouterr().err
    assert main(["train", "--data", "Pest", "--name", "mine"]) == 1
    assert "cifar10, Pets (damaged)." in capsys.readouterr().err


def test_a_class_with_no_readable_picture_is_named(tmp_path, capsys):
    folder = in_folder(tmp_path / "pets", two_classes(count=7) | {"fish/0.png": b"garbled"})
    assert main(["train", "--data", str(folder), "--epochs", "1", "--name", "mine"]) == 0
    assert "Skipped fish: None of its training pictures could be read" in capsys.readouterr().err
