"""What `show` and `widget` make of a model and its data."""

import numpy as np
import pytest
import torch
from torch import nn
from torch.utils.data import DataLoader, Dataset, IterableDataset, TensorDataset

import cnnviz
from cnnviz import zoo
from cnnviz.datasets import kept, library, mnist
from cnnviz.errors import CnnvizError
from cnnviz.importers import given, showing
from cnnviz.importers.given import read_given
from cnnviz.storage.workspace import OWNER, SHOWN_VARIABLE
from cnnviz.zoo import attached, shown

COLOURS = ["red", "green", "<b>blue</b>"]
MEAN, STD = (
    torch.tensor([0.485, 0.456, 0.406]).view(3, 1, 1),
    torch.tensor([0.229, 0.224, 0.225]).view(3, 1, 1),
)


class Colours(Dataset):
    """Sorted by class, as an ImageFolder is."""

    classes = COLOURS

    def __init__(self, count=30):
        self.labels = torch.arange(count) * 3 // count
        ramp = torch.arange(8)[:, None] * 6 + torch.arange(10) * 4 + torch.arange(count).view(-1, 1, 1, 1)
        self.bytes = (ramp + 120 * nn.functional.one_hot(self.labels)[..., None, None]).byte()
        self.inputs = (self.bytes / 255 - MEAN) / STD

    def __len__(self):
        return len(self.labels)

    def __getitem__(self, row):
        return self.inputs[row], int(self.labels[row])


@pytest.fixture
def module():
    torch.manual_seed(0)
    return nn.Sequential(nn.Conv2d(3, 4, 3), nn.BatchNorm2d(4), nn.ReLU(), nn.Flatten(), nn.Linear(192, 3))


@pytest.fixture
def folder(tmp_path, empty_home, monkeypatch):
    """This process stands in for the one that is shown things."""
    monkeypatch.setenv(SHOWN_VARIABLE, str(folder := tmp_path / "shown"))
    folder.mkdir()
    yield folder
    assert not empty_home.exists() or not any(path.is_file() for path in empty_home.rglob("*"))


def attached_to(model):
    """The inputs that the app's network gets from its data, and their classes."""
    key = attached.data_of(model, OWNER)
    data = kept.open_kept(key, OWNER, attached.unseen_part(model, key, OWNER))
    batches = list(data.batches(zoo.open_model(model, OWNER).architecture.input, 64))
    return torch.cat([x.inputs for x in batches]), [data.classes[i] for x in batches for i in x.labels]


@pytest.mark.parametrize("form", ["dataset", "loader"])
def test_a_modules_data_names_its_classes_and_is_attached_exactly(module, folder, form):
    data = Colours()
    source = data if form == "dataset" else DataLoader(data, 7, shuffle=True)
    before = torch.get_rng_state(), {key: x.clone() for key, x in module.state_dict().items()}
    handed = read_given(module, source)
    model, _ = handed.hand_over(folder)
    inputs, labels = attached_to(model)
    assert handed.network.classes == tuple(COLOURS)
    assert torch.equal(inputs, data.inputs) and labels == [COLOURS[i] for i in data.labels]
    assert torch.equal(handed.example, data.inputs[0])
    assert module.training and torch.equal(torch.get_rng_state(), before[0])
    assert all(torch.equal(x, before[1][key]) for key, x in module.state_dict().items())


def test_the_same_again_is_kept_once_and_goes_with_its_last_model(module, folder):
    first, again = (read_given(module, Colours()).hand_over(folder)[0] for _ in range(2))
    other, _ = read_given(module, Colours(), title="Other").hand_over(folder)
    assert first == again != other and len(list(folder.glob("data/*"))) == 1
    shown.remove(folder, first)
    assert library.summary(attached.data_of(other, OWNER), OWNER).classes == tuple(COLOURS)
    shown.remove(folder, other)
    assert not any(path.is_file() for path in folder.rglob("*"))


def test_a_large_data_set_is_sampled_from_all_through_it(module, folder, monkeypatch, capsys):
    monkeypatch.setattr(given, "MOST_PICTURES", 12)
    _, labels = attached_to(read_given(module, Colours(45)).hand_over(folder)[0])
    assert len(labels) == 12 and set(labels) == set(COLOURS)
    assert "12 of 45 pictures" in capsys.readouterr().err


def test_bytes_with_channels_last_are_scaled_as_the_keywords_say(module, folder):
    data = Colours()
    arrays = data.bytes.permute(0, 2, 3, 1).numpy(), data.labels.numpy()
    handed = read_given(module, arrays, mean=MEAN, std=STD)
    assert torch.allclose(handed.example, data.inputs[0], atol=1e-5)
    assert torch.allclose(attached_to(handed.hand_over(folder)[0])[0], data.inputs, atol=1e-5)


def test_with_no_keywords_the_scaling_of_bytes_is_found_by_trial(capsys):
    """This module says "bright" for a mean above 100, so it can only take pixels from 0 to 255."""
    module = nn.Sequential(nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Linear(1, 2))
    module[2].load_state_dict({"weight": torch.tensor([[0.0], [1.0]]), "bias": torch.tensor([100.0, 0.0])})
    labels = np.arange(20) % 2
    images = (np.arange(64).reshape(8, 8) + 100 * labels[:, None, None]).astype("uint8")
    assert read_given(module, (images, labels)).example.tolist() == [pytest.approx(images[0], abs=1e-3)]
    assert "0 to 255" in capsys.readouterr().err


def test_a_modules_own_floats_reach_it_unchanged_whatever_its_input_is_like(folder):
    images, labels = (x[:20] for x in mnist.load("test"))
    fed = (images[:, None] / 255).mT.contiguous()  # as EMNIST's are
    module = nn.Sequential(nn.Flatten(), nn.Linear(784, 10))
    handed = read_given(module, TensorDataset(fed, labels), transposed=True, preparation="handwriting")
    assert torch.allclose(attached_to(handed.hand_over(folder)[0])[0], fed, atol=1e-6)
    assert torch.equal(cnnviz.evaluate(handed.as_fed, (fed, labels)).predictions, module(fed).argmax(1))


def test_labels_that_do_not_suit_are_named_and_the_model_is_still_shown(module, folder, capsys):
    data = Colours()
    model, _ = read_given(module, (data.inputs, data.labels + 5)).hand_over(folder)
    assert attached.data_of(model, OWNER) is None
    assert "label 7" in capsys.readouterr().err


def test_a_data_set_of_masks_gives_an_example(folder):
    data = TensorDataset(Colours().inputs, torch.zeros(30, 8, 10, dtype=torch.long))
    handed = read_given(nn.Conv2d(3, 3, 1), data)
    assert torch.equal(handed.example, data[0][0])
    assert handed.hand_over(folder)[0] in shown.available(OWNER)


def test_a_name_needs_no_copy_unless_it_is_given_data(folder):
    assert read_given("digits").hand_over(folder) == ("digits", "model=digits")
    assert not list(folder.iterdir())
    images, labels = (x[:20] for x in mnist.load("test"))
    inputs, names = attached_to(read_given("digits", (images, labels)).hand_over(folder)[0])
    assert torch.equal(inputs, images[:, None] / 255) and names == [str(x) for x in labels.tolist()]
    assert attached.data_of("digits", OWNER) == "mnist"


class Once(IterableDataset):
    items = iter(Colours())

    def __iter__(self):
        return self.items


def test_what_cannot_be_shown_is_refused_with_its_cause(module):
    for arguments, about, words in [
        ((module,), {}, "needs an example"),
        ((module, Once()), {}, "only once"),
        (("digits", torch.zeros(2, 3, 8, 8)), {}, "takes 1×28×28"),
        (("digits",), {"mean": 0.5}, "mean= is for a torch.nn.Module"),
    ]:
        with pytest.raises(CnnvizError, match=words):
            read_given(*arguments, **about)


def test_a_hubs_kernel_counts_as_remote(monkeypatch):
    for name in showing.REMOTE_VARIABLES:
        monkeypatch.delenv(name, raising=False)
    assert not showing.is_remote()
    monkeypatch.setenv("JUPYTERHUB_USER", "ada")
    assert showing.is_remote()
