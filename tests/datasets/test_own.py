import io
import json
import random
import zipfile

import pytest
import torch
from safetensors.torch import save_file

from cnnviz.datasets import archives, data_file, library, own
from cnnviz.datasets.contents import among
from cnnviz.datasets.opening import as_dataset, training_data
from cnnviz.errors import CnnvizError
from cnnviz.inputs import Drawing
from cnnviz.storage.workspace import OWNER
from cnnviz.training import Run, report_on
from cnnviz.training.plan import Plan, set_up
from cnnviz.work import finish
from tests.datasets.pictures import OUTLINES, drawn, in_folder, photo, sketch, two_classes, zipped

LITTER = {
    "__MACOSX/pets/cats/._0.png": b"x",
    "pets/.DS_Store": b"x",
    "pets/cats/Thumbs.db": b"x",
    "pets/.git/a/b.png": b"x",
}


def from_entries(entries, **options):
    return finish(as_dataset(among(entries), "pets", own.Wanted(**options)))


def from_zip(content, **options):
    return from_entries(archives.in_zip(io.BytesIO(content)), **options)


def same(a, b):
    pairs = zip(
        (a.examples.images, a.examples.labels, a.splits),
        (b.examples.images, b.examples.labels, b.splits),
        strict=True,
    )
    return a.classes == b.classes and all(torch.equal(*pair) for pair in pairs)


@pytest.mark.parametrize(
    "files",
    [
        two_classes("pets/") | LITTER,
        two_classes("Downloads/pets (1)/pets/"),
        two_classes("train/"),
        two_classes("./"),
        two_classes("../../"),
        {name.replace("/", "\\"): x for name, x in two_classes("pets/").items()},
        {name.replace("s/", "s/summer/").replace("png", "JPG"): x for name, x in two_classes().items()},
        dict(reversed(two_classes().items())),
    ],
)
def test_a_zip_as_people_make_it_equals_a_clean_one(files, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    dataset, skipped = from_zip(zipped(files))
    assert same(dataset, from_zip(zipped(two_classes()))[0]) and skipped == []
    assert (dataset.classes, dataset.summary.sizes) == (("cats", "dogs"), (4, 2, 2))
    assert list(tmp_path.iterdir()) == []


def test_a_folder_a_zip_and_an_uploaded_folder_agree(tmp_path):
    files = two_classes("pets/") | LITTER
    upload = (
        json.dumps([[name, len(x)] for name, x in files.items()]).encode() + b"\n" + b"".join(files.values())
    )
    in_folder(tmp_path, files)
    (tmp_path / "pets/cats/loop").symlink_to(tmp_path / "pets")
    expected, _ = from_zip(zipped(files))
    assert same(finish(training_data(tmp_path))[0], expected)
    assert same(from_entries(archives.in_upload(io.BytesIO(upload)))[0], expected)
    with pytest.raises(CnnvizError, match="did not arrive whole"):
        archives.in_upload(io.BytesIO(upload[:-1]))


@pytest.mark.parametrize(
    ("folders", "sizes"),
    [
        (["train", "test"], (6, 2, 8)),
        (["Training", "valid", "Testing"], (8, 8, 8)),
        (["train", "val"], (6, 8, 2)),
        (["seg_train/seg_train", "seg_test/seg_test"], (6, 2, 8)),
    ],
)
def test_splits_that_are_given_are_kept(folders, sizes):
    files = {name: x for folder in folders for name, x in two_classes(f"data/{folder}/").items()}
    dataset, _ = from_zip(zipped(files))
    assert (dataset.classes, dataset.summary.sizes) == (("cats", "dogs"), sizes)


def test_a_class_may_be_called_train_and_an_unlabelled_test_folder_is_listed():
    assert from_zip(zipped(two_classes(names=("train", "bus"))))[0].classes == ("bus", "train")
    dataset, skipped = from_zip(zipped(two_classes("train/") | {"test1/7.png": photo((0, 0, 0), 0)}))
    assert dataset.summary.sizes == (4, 2, 2) and [path for path, _ in skipped] == ["test1/7.png"]


def test_names_from_a_mac_and_from_windows():
    def unflagged(stand_in, encoded):
        return zipped(two_classes(names=(stand_in, "10"))).replace(stand_in.encode(), encoded)

    assert from_zip(unflagged("cafe__", "cafe\u0301".encode()))[0].classes == ("10", "café")
    assert from_zip(unflagged("caf_", "café".encode("cp437")))[0].classes == ("10", "café")
    assert from_zip(zipped(two_classes(names=("猫", "9"))))[0].classes == ("9", "猫")


def test_mixed_pictures_are_read_and_the_rest_are_listed():
    more = {
        "cats/wide.jpeg": photo((190, 0, 0), 1, (300, 90), "JPEG"),
        "dogs/no suffix": photo((0, 0, 190), 1, (17, 60), "WEBP"),
        "cats/cut.png": photo((0, 0, 0), 1)[:200],
        "cats/notes.txt": b"hello",
        "birds/empty.png": b"",
        "cover.png": photo((0, 0, 0), 1),
    }
    dataset, skipped = from_zip(zipped(two_classes() | more))
    assert (dataset.classes, len(dataset.examples), dataset.summary.shape) == (
        ("cats", "dogs"),
        10,
        (3, 40, 40),
    )
    assert {path for path, _ in skipped} == {*list(more)[2:], "birds"}  # the class is named too
    assert torch.equal(dataset.examples.images.float().mean((2, 3)).argmax(1), 2 * dataset.examples.labels)


@pytest.mark.parametrize(
    ("content", "reason"),
    [
        (b"PK not really", "not a zip"),
        (zipped(two_classes())[:-40], "cut short"),
        (zipped({"1.png": photo((0, 0, 0), 0)}), "no folders of pictures"),
        (zipped({"a/cats/1.png": photo((0, 0, 0), 0)}), "only one class, “cats”"),
        (zipped(two_classes(names=("train", "test"))), "no class folders inside"),
        (zipped(two_classes("train/") | two_classes("spare/")), "could be a class or the training split"),
        (zipped(two_classes(names=("cat", "Cat"))), "only in their capitals"),
        (zipped({f"{i}/a.png": b"x" for i in range(201)}), "limit is 200"),
        (zipped(two_classes(), zipfile.ZIP_BZIP2), "unusual method"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_cannot_be_used_is_refused_with_the_cause(content, reason):
    with pytest.raises(CnnvizError, match=reason):
        from_zip(content)


@pytest.mark.parametrize("limit", ["MAX_FILES", "MAX_ARCHIVE_BYTES", "MAX_UNPACKED_BYTES"])
def test_a_zips_limits_are_checked_before_any_picture_is_read(limit, monkeypatch):
    monkeypatch.setattr(archives, limit, 7)
    with pytest.raises(CnnvizError, match=r"limit|at most"):
        archives.in_zip(io.BytesIO(zipped(two_classes())))


def test_a_damaged_zip_never_gives_another_kind_of_error():
    whole, rng, refused = (
        zipped({k: photo((0, 0, 0), 0, (4, 4)) for k in two_classes(count=2)}),
        random.Random(0),
        0,
    )
    for _ in range(300):
        damaged = bytearray(whole)
        for _ in range(4):
            damaged[rng.randrange(len(whole))] = rng.randrange(256)
        try:
            from_zip(bytes(damaged))
        except CnnvizError:
            refused += 1
    assert 0 < refused < 300


def test_drawings_are_told_from_photos_unless_someone_says():
    content = zipped({f"{shape}/{i}.png": drawn(shape, i) for shape in OUTLINES for i in range(3)})
    assert from_zip(content)[0].summary.shape == (1, 28, 28)
    assert from_zip(content, preparation="photo")[0].summary.shape == (1, 224, 224)


def collected(seeds):
    key = library.start_collection("Shapes", list(OUTLINES), "handwriting", OWNER)

    def fill(dataset):
        for label, shape in enumerate(OUTLINES):
            for seed in seeds:
                dataset = library.with_example(dataset, Drawing.from_pad_units(sketch(shape, seed)), label)
        return dataset

    library.edit(key, OWNER, fill)
    return key


def test_sixty_drawings_a_class_are_enough_with_the_default_settings(empty_home):
    dataset, new = (library.load(collected(seeds), OWNER) for seeds in (range(60), range(100, 160)))
    run = Run(set_up(Plan(data=""), dataset, None, None, torch.device("cpu")))
    list(run)
    assert report_on(run.network, new.examples).accuracy >= 0.9


def test_a_collection_keeps_its_splits_and_its_labels_as_it_changes(empty_home):
    before = library.load(key := collected(range(9)), OWNER)
    after = library.edit(
        key, OWNER, lambda x: library.with_example(x, Drawing.from_pad_units(sketch("ring", 99)), 0)
    )
    assert torch.equal(after.splits[:-1], before.splits)
    after = library.edit(key, OWNER, lambda x: library.without_class(x, 1))
    assert after.classes == ("ring", "square")
    assert torch.equal(after.examples.images[after.examples.labels == 1], before.examples.images[18:])
    with pytest.raises(CnnvizError, match="name of its own"):
        library.edit(key, OWNER, lambda x: library.with_classes(x, ["a", " a "]))


def test_version_1_of_the_data_file_opens(tmp_path):
    """Files like this one are in users' hands."""
    metadata = {"version": 1, "title": "é", "classes": ["a", "b"], "preparation": "photo", "name": None}
    metadata |= {"shape": [1, 1, 2], "sizes": [1, 0, 1]}
    images = torch.tensor([1, 2, 3, 4], dtype=torch.uint8).view(2, 1, 1, 2)
    tensors = {"images": images, "labels": torch.tensor([0, 1]), "splits": torch.tensor([0, 2])}
    save_file(tensors, tmp_path / "d", {"cnnviz-data": json.dumps(metadata)})
    test = data_file.read(tmp_path / "d")["test"]
    assert (test.images.flatten().tolist(), test.labels.tolist()) == ([3, 4], [1])


def test_splits_inside_the_class_folders_are_kept():
    files = two_classes()
    inner = {name.replace("/", "/test/" if "0." in name else "/train/"): x for name, x in files.items()}
    outer = {("test/" if "0." in name else "train/") + name: x for name, x in files.items()}
    assert same(from_zip(zipped(inner))[0], from_zip(zipped(outer))[0])
