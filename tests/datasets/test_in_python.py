import gc
import random
import weakref
from dataclasses import replace

import numpy as np
import pytest
import torch
import torch.nn.functional as F
from PIL import Image
from torch.utils.data import DataLoader, Dataset, IterableDataset, Subset, SubsetRandomSampler, TensorDataset

from cnnviz.datasets import streams
from cnnviz.datasets.dataset import as_input
from cnnviz.datasets.in_python import is_labelled, stream_of
from cnnviz.datasets.opening import open_data, training_data
from cnnviz.errors import CnnvizError
from cnnviz.inputs import Picture, prepare
from cnnviz.network import InputSpec
from cnnviz.training import defaults
from cnnviz.work import finish
from tests.datasets.forms import (
    COLOUR,
    COLOURS,
    DIGITS,
    EXPECTED,
    LABELS,
    MNIST_SCALED,
    NAMES,
    PETS,
    PHOTOS,
    check,
    read,
    streamed,
)

X, Y = torch.tensor(DIGITS)[:, None] / 255, torch.tensor(LABELS)


class Items(Dataset):
    def __init__(self, items, **more):
        vars(self).update(items=list(items), **more)

    def __len__(self):
        return len(self.items)

    def __getitem__(self, row):
        return self.items[row]


class Flow(IterableDataset):
    def __iter__(self):
        return zip(X, Y, strict=True)


def pairs(images, labels=LABELS):
    return Items(zip(images, labels, strict=True))


FORMS = {
    "bytes": lambda: (DIGITS, LABELS),
    "channels first": lambda: (X, Y),
    "channels last": lambda: (DIGITS[..., None] / 255, LABELS[:, None]),
    "flat, one-hot": lambda: (DIGITS.reshape(-1, 784).astype(np.int64), F.one_hot(Y).float()),
    "whole floats": lambda: [DIGITS.astype(np.float32), LABELS.astype(float)],
    "lists": lambda: (DIGITS.tolist(), NAMES),
    "a list of tensors": lambda: (list(X), list(Y)),
    "normalized": lambda: (EXPECTED.double().requires_grad_(), Y),
    "as colour": lambda: (X.expand(-1, 3, -1, -1), Y),
    "rgba": lambda: (np.stack([DIGITS] * 3 + [np.full_like(DIGITS, 255)], -1), Y),
    "dark ink": lambda: (255 - DIGITS, LABELS),
    "backwards in memory": lambda: (DIGITS[::-1].copy()[::-1], LABELS),
    "TensorDataset": lambda: TensorDataset(X, Y),
    "Dataset": lambda: pairs(EXPECTED),
    "Dataset of arrays": lambda: pairs(DIGITS),
    "Dataset of PIL images": lambda: pairs(map(Image.fromarray, DIGITS)),
    "Dataset of dicts": lambda: Items({"id": 0, "image": x, "label": y} for x, y in zip(X, Y, strict=True)),
    "a list of examples": lambda: list(zip(X, Y, strict=True)),
    "IterableDataset": Flow,
    "a generator of batches": lambda: zip(X.split(7), Y.split(7), strict=True),
    "DataLoader": lambda: DataLoader(pairs(X), 7, shuffle=True, drop_last=True),
    "DataLoader with no batches": lambda: DataLoader(pairs(X), None),
    "DataLoader of a stream": lambda: DataLoader(Flow(), 7),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_inputs_and_the_same_data_set(form):
    check(FORMS[form]())
    dataset, _ = finish(training_data(FORMS[form]()))
    assert dataset.preparation == "handwriting"
    assert np.array_equal(dataset.examples.images[:, 0], DIGITS)
    assert [dataset.classes[label] for label in dataset.examples.labels] == NAMES


@pytest.mark.parametrize("images", [PHOTOS, COLOURS, PHOTOS.reshape(30, -1), COLOURS.flatten(1)])
def test_colours_may_come_first_or_last_even_in_flat_rows(images):
    check((images, PETS), COLOURS, PETS, COLOUR)


def test_normalized_values_go_in_untouched_and_train_a_model_that_takes_them():
    mean, std = torch.tensor([[0.485, 0.456, 0.406], [0.229, 0.224, 0.225]])[..., None, None]
    x = (COLOURS - mean) / std
    assert torch.equal(read((x, PETS), replace(COLOUR, mean=(0.5,), bgr=True))[0], x)
    dataset, _ = finish(training_data((x, PETS)))
    spec = defaults.input_for(defaults.design_for(dataset.summary), dataset.summary)
    torch.testing.assert_close(as_input(dataset.examples.images, spec), x, atol=1e-4, rtol=0)


@pytest.mark.parametrize(("mean", "std", "wanted"), [(0, 1 / 255, 255 * X), (0.5, 0.5, 2 * X - 1)])
def test_a_model_gets_its_own_range_from_pixels_and_from_that_range(mean, std, wanted):
    for images in (DIGITS, X, wanted):
        torch.testing.assert_close(
            read((images, Y), InputSpec((1, 28, 28), mean=(mean,), std=(std,)))[0], wanted
        )


def test_with_the_scaling_unknown_floats_go_in_as_they_are_and_bytes_are_refused():
    spec = replace(MNIST_SCALED, unknown=("scaling", "preparation"))
    for images in (X, 1 - X, 255 * X, EXPECTED):
        assert torch.equal(read((images, Y), spec)[0], images)
    with pytest.raises(CnnvizError, match="not known how"):
        read((DIGITS, Y), spec)


def test_dark_pictures_at_the_start_do_not_decide_the_scale(monkeypatch):
    monkeypatch.setattr(streams, "SURVEYED_VALUES", 1)
    pixels = torch.cat([X.round().repeat(10, 1, 1, 1), (255 * X).round()])
    for source in ((pixels, Y.repeat(11)), pairs(pixels, Y.repeat(11))):
        assert torch.equal(read(source, InputSpec((1, 28, 28)))[0], pixels / 255)
    with pytest.raises(CnnvizError, match="first pictures have values from 0 to 1, but later"):
        read(zip(pixels, Y.repeat(11), strict=True))


def test_a_border_is_added_only_where_it_is_missing():
    spec, padded = replace(MNIST_SCALED, shape=(1, 32, 32), border=2), F.pad(X, [2] * 4)
    for images in (X, padded, EXPECTED):
        check((images, Y), (padded - 0.1307) / 0.3081, spec=spec)


def test_pil_images_of_mixed_sizes_are_prepared_as_files_are():
    images = [Image.fromarray(x).resize((70 + 9 * row, 90)) for row, x in enumerate(PHOTOS)]
    spec = replace(COLOUR, crop=0.875)
    check(
        pairs(images, PETS), torch.stack([prepare(Picture.from_image(x), spec) for x in images]), PETS, spec
    )
    dataset, _ = finish(
        training_data(Items(zip(images, [2, 0, 1] * 10, strict=True), classes=["z", "y", "x"]))
    )
    assert (dataset.classes, dataset.examples.labels[:3].tolist()) == (("z", "y", "x"), [2, 0, 1])


def test_tensors_of_mixed_sizes_are_resized():
    images = [F.interpolate(x[None], (20 + row % 2, 30))[0] for row, x in enumerate(COLOURS)]
    wanted = torch.cat([F.interpolate(x[None], (16, 16), mode="bilinear", antialias=True) for x in images])
    check(pairs(images, PETS), wanted, PETS, COLOUR)
    assert finish(training_data(pairs(images, PETS)))[0].summary.shape == (3, 28, 28)


def test_names_and_rows_are_the_data_sets_own_through_a_subset_and_a_sampler():
    words, samples = list("abcdefghij"), [(f"/pets/{row}.png", 0) for row in range(60)]
    whole = Items(zip(X, Y, strict=True), classes=words, samples=samples, root="/pets")
    loader = DataLoader(Subset(whole, range(10, 60)), 2, sampler=SubsetRandomSampler([30, 4, 17]))
    with open_data(loader) as data:
        inputs, names, rows = streamed(data, MNIST_SCALED)
    assert (rows, data.numbered, data.classes, data.name_of(17)) == (
        [4, 17, 30],
        True,
        tuple(words),
        "27.png",
    )
    assert names == [words[Y[row]] for row in (14, 27, 40)] and torch.allclose(inputs, EXPECTED[[14, 27, 40]])


def test_the_data_and_the_random_numbers_are_left_as_they_were():
    class Noisy(Items):
        def __getitem__(self, row):
            return self.items[row][0] + torch.rand(1) + np.random.rand() + random.random(), 0

    def draws():
        return torch.rand(1), np.random.rand(), random.random(), torch.rand(1, generator=own)

    def seed():
        torch.manual_seed(0), np.random.seed(0), random.seed(0), own.manual_seed(0)

    own, x = torch.Generator(), EXPECTED.clone()
    seed()
    wanted = draws()
    seed()
    for generator in (own, None):
        read(DataLoader(Noisy(zip(x, Y, strict=True)), 8, shuffle=True, generator=generator))
    assert draws() == wanted
    with open_data((x, Y)) as data:
        next(data.batches(MNIST_SCALED, 60)).inputs.zero_()
    assert torch.equal(x, EXPECTED)


def test_a_stream_is_read_as_it_is_needed_and_its_names_do_not_keep_it():
    taken = []
    endless = (taken.append(0) or (X[0], 7) for _ in iter(int, 1))
    with open_data(endless) as data:
        assert len(next(data.batches(MNIST_SCALED, 10)).rows) == 10 and len(taken) < 6000
    name_of, alive = data.name_of, weakref.ref(endless)
    del data, endless
    gc.collect()
    assert alive() is None and name_of(3) == "Picture 3"


@pytest.mark.parametrize("form", ["bytes", "lists", "Dataset", "DataLoader", "IterableDataset"])
def test_a_sample_keeps_its_rows(form):
    stream = stream_of(FORMS[form](), 9)
    found = [
        (row, name) for chunk in stream.chunks() for row, name in zip(chunk.rows, chunk.labels, strict=True)
    ]
    assert len(found) == 9 and all(NAMES[row] == name for row, name in found)
    assert (stream.count, found[-1][0] > 8) == ((None, False) if form == "IterableDataset" else (60, True))


def test_labelled_data_is_told_from_a_batch():
    assert all(
        is_labelled(FORMS[form]()) for form in ("bytes", "lists", "flat, one-hot", "Dataset", "DataLoader")
    )
    assert not any(map(is_labelled, (X, X[:2], [X[0], X[1]], (X[0, 0], X[1, 0]), None)))


@pytest.mark.parametrize(
    ("source", "reason"),
    [
        (X, "no labels"),
        (7, "this is a int"),
        ((X, Y[1:]), "60 pictures, but 59 labels"),
        ((X, Y / 3), "whole number or a name"),
        ((X, F.one_hot(Y) + F.one_hot(9 - Y)), "not one-hot"),
        ((X[:0], Y[:0]), "no pictures"),
        ((X.flatten(1)[:, 2:], Y), "782 values, which make no square"),
        ((X[:, None], Y), "N×1×1×28×28"),
        ((X / 0, Y), "NaN"),
        ((DIGITS.astype(np.uint16) * 16, Y), "from 0 to 4,080"),
        ((X.expand(-1, 5, -1, -1), Y), "5 channels"),
        ((torch.rand(60, 3 * 64), Y), "red"),
        (Items(X), "must be .image, label."),
        (Items([{"picture": X[0], "answer": 1}]), "keys picture, answer"),
        (Items([(X[0], 2)], classes=["a", "b"]), "names only the classes 0 to 1"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_cannot_be_used_is_refused_with_the_cause(source, reason):
    with pytest.raises(CnnvizError, match=reason):
        read(source)
