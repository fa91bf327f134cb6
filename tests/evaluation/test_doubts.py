"""A model that is always right must not be scored as wrong in silence, however its data is given."""

import json

import numpy as np
import pandas as pd
import pytest
import torch
from PIL import Image
from torch import nn

import cnnviz
from cnnviz.cli import main
from cnnviz.datasets import mnist

FOLDER_ORDER = sorted(map(str, range(12)))
PLACES = torch.arange(48) % 12
IMAGES = 255 * torch.eye(16, dtype=torch.uint8)[PLACES].view(
    -1, 1, 4, 4
)  # the lit pixel is the class's place


@pytest.fixture(autouse=True)
def own_home(empty_home):
    pass


def module(weight):
    made = nn.Sequential(nn.Flatten(), nn.Linear(16, len(weight), bias=False))
    made[1].weight.data = weight
    return made


def reader(**about):
    about = {"mean": 0, "std": 1, "preparation": "photo"} | about
    return cnnviz.from_torch(module(torch.eye(16)[:12]), IMAGES / 255, **about)


def as_folders(folder, size=(4, 4)):
    for row, (image, place) in enumerate(zip(IMAGES, PLACES, strict=True)):
        (folder / FOLDER_ORDER[place]).mkdir(exist_ok=True)
        picture = Image.fromarray(image[0].numpy()).resize(size, Image.Resampling.NEAREST)
        picture.save(folder / FOLDER_ORDER[place] / f"{row}.png")
    return folder


def test_numbered_folders_that_the_model_has_in_image_folders_order(tmp_path):
    with pytest.raises(cnnviz.CnnvizError, match=r"By name, 17%.*as ImageFolder does.*100% are"):
        cnnviz.evaluate(reader(), as_folders(tmp_path))
    named = cnnviz.evaluate(reader(classes=FOLDER_ORDER), tmp_path)
    assert (named.accuracy, named.notes) == (1, ())
    assert cnnviz.evaluate(reader(), (IMAGES, PLACES)).accuracy == 1


def test_class_numbers_that_are_also_other_classes_names():
    for classes in (FOLDER_ORDER, list(map(str, range(1, 13)))):
        network, some = reader(classes=classes), PLACES > 0
        with pytest.raises(cnnviz.CnnvizError, match="If the labels are its class numbers"):
            cnnviz.evaluate(network, (IMAGES[some], PLACES[some]))
        assert cnnviz.evaluate(network, (IMAGES, [network.classes[i] for i in PLACES])).accuracy == 1


def test_labels_that_count_from_1_are_scored_as_given_with_the_likely_cause(capsys):
    some = PLACES < 11
    evaluation = cnnviz.evaluate(reader(classes=list("abcdefghijkl")), (IMAGES[some], PLACES[some] + 1))
    assert evaluation.accuracy == 0
    said = capsys.readouterr().err
    assert "so 1 is “b”" in said and "reads “b” as “a”, “c” as “b”" in said
    with pytest.raises(cnnviz.CnnvizError, match="take 1 from each"):
        cnnviz.evaluate(reader(), (IMAGES, PLACES + 1))


def test_one_logit_is_high_for_the_higher_label():
    is_high, logit = PLACES < 6, module(1 - 2.0 * (torch.arange(16) >= 6)[None])
    for labels in (is_high.long(), 2 * is_high.long() - 1):
        assert cnnviz.evaluate(logit, (IMAGES / 255, labels)).accuracy == 1
    names = ["eight" if high else "three" for high in is_high]
    with pytest.raises(cnnviz.CnnvizError, match=r"classes=\[low, high\]"):
        cnnviz.evaluate(logit, (IMAGES / 255, names))
    assert cnnviz.evaluate(logit, (IMAGES / 255, names), classes=["three", "eight"]).accuracy == 1


def test_cropping_is_said_only_where_it_happened_and_was_not_ruled_out(tmp_path):
    folder = as_folders(tmp_path, (12, 4))
    assert 'crop="none"' in cnnviz.evaluate(reader(classes=FOLDER_ORDER), folder).notes[0]
    squeezed = cnnviz.evaluate(reader(classes=FOLDER_ORDER, crop="none"), folder)
    assert (squeezed.accuracy, squeezed.notes) == (1, ())


def test_another_models_normalization_is_said():
    assert "normalized for another" in cnnviz.evaluate(reader(), (IMAGES / 127.5 - 1, PLACES)).notes[0]
    assert cnnviz.evaluate(reader(mean=0.5, std=0.5), (IMAGES / 127.5 - 1, PLACES)).notes == ()
    narrow = cnnviz.evaluate(reader(mean=0.5, std=0.25), (IMAGES / 127.5 - 1, PLACES))
    assert "normalized for another" in narrow.notes[0]
    assert cnnviz.evaluate(reader(mean=0.5, std=0.25), (IMAGES // 4, PLACES)).notes == ()  # they are only dim


@pytest.mark.parametrize("stray", [-1, 999])
def test_one_mistyped_pixel_does_not_make_a_table_normalized(stray, tmp_path, capsys):
    table = np.c_[PLACES, IMAGES.flatten(1)].astype(int)
    table[20, 5] = stray
    header = ",".join(["label", *(f"pixel{number}" for number in range(16))])
    np.savetxt(tmp_path / "x.csv", table, "%d", ",", header=header)
    reader().save(model := tmp_path / "m.safetensors")
    assert main(["score", str(model), "--data", str(tmp_path / "x.csv"), "--json"]) == 1
    assert "mend any that were mistyped" in json.loads(capsys.readouterr().out)["error"]


@pytest.mark.parametrize("white", [1, 255])
def test_a_files_floats_are_pixels_and_need_the_models_scaling(white, tmp_path):
    unknown = cnnviz.from_torch(module(torch.eye(16)[:12]), torch.randn(2, 1, 4, 4))
    np.savez(tmp_path / "x.npz", images=(IMAGES / 255 * white).numpy(), labels=PLACES.numpy())
    with pytest.raises(cnnviz.CnnvizError, match="not known how this model takes its pictures"):
        cnnviz.evaluate(unknown, tmp_path / "x.npz")
    assert cnnviz.evaluate(reader(), tmp_path / "x.npz").accuracy == 1
    assert cnnviz.evaluate(unknown, (IMAGES / 255 * white, PLACES)).accuracy == 1


@pytest.mark.parametrize("delimiter", " ,")
@pytest.mark.parametrize("label_at", [0, 784])
def test_numpys_mark_before_a_header_is_no_column(delimiter, label_at, tmp_path):
    images, labels = (part[:40] for part in mnist.load("test"))
    header = [f"pixel{number}" for number in range(784)]
    header.insert(label_at, "label")
    table = np.insert(images.flatten(1).numpy(), label_at, labels.numpy(), axis=1)
    np.savetxt(tmp_path / "x.txt", table, delimiter=delimiter, header=delimiter.join(header))
    evaluation = cnnviz.evaluate("digits", tmp_path / "x.txt")
    assert (evaluation.labels.tolist(), evaluation.accuracy) == (labels.tolist(), 1)


def test_forms_that_cannot_be_used_say_what_to_give(tmp_path):
    own = module(torch.eye(16)[:12])
    with pytest.raises(cnnviz.CnnvizError, match=r"table\.drop"):
        cnnviz.evaluate(reader(), pd.DataFrame({"label": [1], "pixel": [0]}))
    (tmp_path / "x.csv").touch()
    with pytest.raises(cnnviz.CnnvizError, match=r"x\.csv is empty"):
        cnnviz.evaluate(reader(), tmp_path / "x.csv")
    with pytest.raises(cnnviz.CnnvizError, match="Files do not show"):
        cnnviz.evaluate(own, tmp_path)
    assert cnnviz.evaluate(own, zip(IMAGES / 255, PLACES, strict=True)).accuracy == 1
