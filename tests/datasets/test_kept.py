"""A data set in the app is scored just as it would be from where it came."""

import io
from dataclasses import replace

import numpy as np
import pytest
import torch
from PIL import Image

from cnnviz.datasets import data_file, library, mnist, public
from cnnviz.datasets.contents import at
from cnnviz.datasets.dataset import as_input
from cnnviz.datasets.kept import open_kept, usual_part
from cnnviz.datasets.opening import NO_ROOM, keep_contents, open_data, training_data
from cnnviz.errors import CnnvizError
from cnnviz.network import InputSpec
from cnnviz.storage import workspace
from cnnviz.storage.workspace import OWNER, Workspace
from cnnviz.training import defaults
from cnnviz.work import finish
from tests.datasets.forms import (
    DIGITS,
    EXPECTED,
    LABELS,
    MNIST_SCALED,
    PETS,
    PHOTOS,
    idx_pair,
    kaggle,
    png,
    streamed,
    table,
)
from tests.datasets.pictures import OUTLINES, drawn, in_folder, photo, two_classes
from tests.kept import keep_data

pytestmark = pytest.mark.usefixtures("empty_home")


def small(content):
    return png(np.asarray(Image.open(io.BytesIO(content)).resize((90, 90))))


SPECS = [
    MNIST_SCALED,
    InputSpec((1, 28, 28)),
    InputSpec((3, 24, 24), "photo", (0.4,), (0.2,), crop=0.875, resampling="bicubic"),
    InputSpec((1, 20, 30), "photo", on_black=True, as_is=True),
]
WIDE = {
    f"{pet}/{row}.jpg": photo((60 * (row % 3), 0, 9), row, (50 + row, 30), "JPEG")
    for row, pet in enumerate(PETS[:9])
}
SHAPES = {
    f"{shape}/{seed}.png": small(drawn(shape, seed)) for shape in list(OUTLINES)[:2] for seed in range(3)
}
SOURCES = {
    "photos": WIDE | {"cat/broken.jpg": b"oops"},
    "drawings": SHAPES,
    "a blank among drawings": SHAPES | {"ring/blank.png": png(np.full((40, 40), 255, np.uint8))},
    "with a test part": two_classes("train/") | two_classes("test/", 3, ("cats", "fish")),
    "only a test part": two_classes("test/"),
    "one class": {name: x for name, x in WIDE.items() if "cat" in name},
    "a table": {"a.csv": table(kaggle())},
    "dark ink": idx_pair("train", 255 - DIGITS) | idx_pair("t10k", 255 - DIGITS[:20], LABELS[:20]),
    "normalized": (EXPECTED + torch.linspace(0, 0.01, 28), LABELS),
    "between bytes": (PHOTOS / 300, PETS),
    "mixed sizes": ([x[: 9 + row % 7] for row, x in enumerate(PHOTOS)], PETS),
    "PIL images": ([Image.fromarray(x).resize((80, 70)) for x in PHOTOS[:9]], PETS[:9]),
}


def kept(name, folder):
    source = in_folder(folder / "data", SOURCES[name]) if isinstance(SOURCES[name], dict) else SOURCES[name]
    return source, finish(keep_data(source, OWNER))[0]


@pytest.mark.parametrize("name", SOURCES)
def test_any_model_gets_the_same_inputs_as_from_the_source(name, tmp_path):
    source, key = kept(name, tmp_path)
    data = open_kept(key, OWNER, usual_part(key, OWNER))
    for spec in SPECS:
        with open_data(source) as direct:
            if not any(direct.batches(spec, 9)):  # photos have no ink
                assert not any(data.batches(spec, 9))
                continue
            wanted, names, rows = streamed(direct, spec)
        inputs, found, own_rows = streamed(data, spec, 7)
        assert torch.equal(inputs, wanted) and (found, data.part) == (names, direct.part)
        assert list(map(data.name_of, own_rows)) == list(map(direct.name_of, rows))
        assert torch.equal(data.input_of(own_rows[-1], spec), inputs[-1])


@pytest.mark.parametrize("name", ["photos", "drawings", "a table", "dark ink", "mixed sizes", "PIL images"])
@pytest.mark.parametrize("side", [None, 20])
def test_a_model_gets_what_it_was_tested_on_when_it_was_trained(name, side, tmp_path):
    source, key = kept(name, tmp_path)
    dataset = library.load(key, OWNER)
    design = defaults.design_for(dataset.summary).model_copy(update={"side": side})
    spec = defaults.input_for(design, dataset.summary)
    assert torch.equal(
        streamed(open_kept(key, OWNER, "test"), spec)[0], as_input(dataset["test"].images, spec)
    )
    with open_data(source) as direct:
        whole = dataset.examples if direct.part == "all" else dataset["test"]
        assert torch.equal(streamed(direct, spec)[0], as_input(whole.images, spec))


def test_a_file_is_shown_as_it_came_and_deleting_leaves_nothing(tmp_path):
    _, key = kept("photos", tmp_path)
    data = open_kept(key, OWNER, "all")
    assert np.array_equal(data.image_of(3), Image.open(io.BytesIO(WIDE[data.name_of(3)])))
    with pytest.raises(CnnvizError, match="no such picture"):
        data.image_of(9)
    library.delete(key, OWNER)
    assert list(OWNER.data.iterdir()) == []
    for use in (lambda: data.image_of(3), lambda: open_kept(key, OWNER, "all")):
        with pytest.raises(CnnvizError, match="no longer there"):
            use()


def test_arrays_of_bytes_are_not_kept_twice(tmp_path):
    _, key = kept("dark ink", tmp_path)
    assert library.path_of(key, OWNER).stat().st_size < 1.2 * 80 * 784


def test_a_data_file_can_be_read_by_whoever_can_read_other_files(tmp_path):
    _, key = kept("a table", tmp_path)
    assert library.path_of(key, OWNER).stat().st_mode == (tmp_path / "data/a.csv").stat().st_mode


def test_a_visitor_with_no_room_for_the_originals_can_still_train(tmp_path, monkeypatch):
    monkeypatch.setattr(workspace, "VISITOR_BYTES", 40_000)
    monkeypatch.setattr(workspace, "LEFT_FREE", 0)
    ada = Workspace("ada")
    with at(in_folder(tmp_path / "data", two_classes(count=3))) as found:
        key, skipped = finish(keep_contents(found, "pets", ada, None, True))
    assert skipped == [("pets", NO_ROOM)] and 0 < ada.room() < 12_000
    assert len(streamed(open_kept(key, ada, "all"), SPECS[2])[0]) == 6


def test_a_file_with_no_originals_is_scored_on_all_its_prepared_pictures(tmp_path):
    dataset, _ = finish(training_data(in_folder(tmp_path / "data", SOURCES["with a test part"])))
    key, spec = library.keep(replace(dataset, origin=None), OWNER), SPECS[2]
    assert data_file.read_summary(library.path_of(key, OWNER)).origin is None
    data = open_kept(key, OWNER, usual_part(key, OWNER))
    assert torch.equal(streamed(data, spec)[0], as_input(dataset.examples.images, spec))


def test_mnists_test_digits_are_had_without_its_training_digits(monkeypatch):
    whole = public.load("mnist")
    monkeypatch.setattr(public, "load", None)
    with open_data("MNIST") as data:
        assert data.part == "test" and torch.equal(data.labels, whole.examples.labels)
        assert torch.equal(data.splits, whole.splits) and len(data.rows) == len(mnist.load("test")[1])
        assert next(data.batches(MNIST_SCALED, 60)).inputs.allclose(EXPECTED)
