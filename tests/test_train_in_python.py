"""`cnnviz.train`, which is the command's own code."""

from concurrent.futures import ThreadPoolExecutor

import pytest
import torch
from PIL import Image
from torch.utils.data import DataLoader, TensorDataset

import cnnviz
from cnnviz.cli import main
from cnnviz.training import report_on
from tests.training.test_fine_tuning import changed
from tests.training.test_last_layer import COLOURS, pretrained, tinted

SEEN, NEW = tinted(90, tint=0.3), tinted(60, seed=1, tint=0.3)


def test_it_gives_the_commands_weights(tmp_path):
    for row, (image, label) in enumerate(zip(SEEN.images, SEEN.labels, strict=True)):
        (folder := tmp_path / "data" / COLOURS[label]).mkdir(parents=True, exist_ok=True)
        Image.fromarray(image.permute(1, 2, 0).numpy()).save(folder / f"{row}.png")
    data, out = tmp_path / "data", tmp_path / "out.safetensors"
    start = cnnviz.load("objects", "cpu")
    for options, keywords in [([], {}), (["--unfreeze", "--epochs=2"], {"unfreeze": True, "epochs": 2})]:
        assert main(["train", "--from=objects", f"--data={data}", f"--out={out}", "--force", *options]) == 0
        network = cnnviz.train(data, start="objects", **keywords).to("cpu")
        assert not changed(network, cnnviz.load(out, "cpu"))
        assert ("conv1.weight" in changed(start, network)) == bool(options)


def test_every_form_of_the_same_data_gives_the_same_network():
    images, labels = SEEN.images, SEEN.labels
    forms = [
        (images, labels),
        (images.permute(0, 2, 3, 1).numpy(), labels.tolist()),
        TensorDataset(images / 255, labels),
        DataLoader(TensorDataset(images / 255, labels), batch_size=7),
    ]
    first, *others = (cnnviz.train(form, start=pretrained(), classes=COLOURS) for form in forms)
    assert first.classes == COLOURS and not any(changed(first, other) for other in others)
    assert report_on(first, NEW).accuracy > 0.9


@pytest.mark.parametrize("choice", [{"start": pretrained()}, {"arch": "quick", "epochs": 30}])
def test_a_network_takes_normalized_pictures_as_it_was_given_them(choice):
    def normalized(examples):
        return (examples.images / 255 - 0.45) / 0.22

    network = cnnviz.train((normalized(SEEN), SEEN.labels), **choice)
    answers = network.to("cpu").forward(normalized(NEW))["softmax"].argmax(1)
    assert (answers == NEW.labels).float().mean() > 0.9 and report_on(network, NEW).accuracy > 0.9


def test_it_works_without_gradients_or_the_main_thread_and_leaves_the_callers_seed():
    def job():
        with torch.no_grad():
            return cnnviz.train((SEEN.images, SEEN.labels), start=pretrained())

    start = pretrained()
    before = torch.get_rng_state()
    with ThreadPoolExecutor(1) as thread:
        assert changed(start, thread.submit(job).result().to("cpu")) == {"scores.weight", "scores.bias"}
    assert torch.equal(before, torch.get_rng_state())


@pytest.mark.parametrize(
    ("choice", "reason"),
    [
        ({"arch": "quick", "start": "digits"}, "either layers"),
        ({"unfreeze": True}, "needs a model"),
        ({"start": torch.nn.Linear(1, 1)}, "from_torch"),
        ({"lr": 0.1}, "no setting lr.*rate"),
        ({"epochs": 0}, "Epochs should be"),
        ({"examples": 1}, "examples"),
        ({"classes": ["a", "b"]}, "There is a label 2"),
        ({"classes": list("abcd")}, "“d” has no examples"),
        ({"classes": list("aab")}, "all different"),
        ({"kind": "paintings"}, "drawings or photos"),
    ],
)
def test_a_wrong_choice_is_named(choice, reason):
    with pytest.raises(cnnviz.CnnvizError, match=reason):
        cnnviz.train((SEEN.images, SEEN.labels), **choice)
