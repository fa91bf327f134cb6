"""A workspace's data, through the Train page's requests: splits, titles, corrections and damaged files."""

import random
from dataclasses import replace

import pytest
import torch

from cnnviz.datasets import data_file, library, public
from cnnviz.datasets.dataset import TEST, TRAIN, VALIDATION
from cnnviz.datasets.opening import training_data
from cnnviz.errors import CnnvizError
from cnnviz.server.api import data
from cnnviz.storage.workspace import OWNER
from cnnviz.work import finish
from tests.datasets.pictures import in_folder, sketch, two_classes

pytestmark = pytest.mark.usefixtures("empty_home")


def collection(title="Shapes", classes=("sun", "house", "fish")):
    return library.start_collection(title, classes, "handwriting", OWNER)


def add(key, name, seed):
    return data.add_example(data.Example(data=key, name=name, strokes=sketch("ring", seed)), OWNER)


def remove(key, name, fingerprint):
    return data.remove_example(data.ExampleRemoval(data=key, name=name, fingerprint=fingerprint), OWNER)


def contents(key):
    """Each example's class and split."""
    kept = library.load(key, OWNER)
    rows = zip(kept.examples.images, kept.examples.labels, kept.splits.tolist(), strict=True)
    return {library.fingerprint(image): (kept.classes[label], split) for image, label, split in rows}


def listed():
    return {entry["key"]: entry for entry in data.listing(data.Message(), OWNER)}


def test_an_example_keeps_its_split_whatever_is_added_or_deleted():
    key, rng, first_seen = collection(), random.Random(0), {}
    for seed in range(70):
        now = contents(key)
        if seed == 50:
            data.remove_class(data.ClassRemoval(data=key, name="sun", count=50), OWNER)
        elif seed % 3 == 2:
            remove(key, now[fingerprint := rng.choice(list(now))][0], fingerprint)
        else:
            add(key, rng.choice(library.summary(key, OWNER).classes), seed)
        assert all(first_seen.setdefault(x, place) == place for x, place in contents(key).items())
    assert {split for _, split in first_seen.values()} == {TRAIN, VALIDATION, TEST}


def test_a_new_example_goes_where_one_is_missing():
    key = collection()
    for seed in range(10):
        add(key, "house", seed)
    assert library.load(key, OWNER).splits.tolist() == [0, 1, 2, 0, 0, 0, 0, 0, 1, 2]
    assert data_file.read_counts(library.path_of(key, OWNER)) == [0, 6, 0]
    for fingerprint, (name, split) in contents(key).items():
        if split == TEST:
            remove(key, name, fingerprint)
    add(key, "house", 10)
    assert library.summary(key, OWNER).sizes == (6, 2, 1)


def test_stored_splits_stand_even_if_they_follow_no_pattern():
    key = collection()
    for seed in range(4):
        add(key, "sun", seed)
    stored = replace(library.load(key, OWNER), splits=torch.tensor([TEST, TEST, TRAIN, VALIDATION]))
    data_file.write(library.path_of(key, OWNER), stored)
    add(key, "sun", 4)
    assert library.load(key, OWNER).splits.tolist() == [TEST, TEST, TRAIN, VALIDATION, TRAIN]


def test_a_tab_that_missed_an_edit_changes_only_what_it_meant_to():
    key = collection()
    for seed, name in enumerate(["sun", "house", "house"]):
        add(key, name, seed)
    _, first, second = contents(key)
    data.remove_class(data.ClassRemoval(data=key, name="sun", count=1), OWNER)
    add(key, "house", 3)
    remove(key, "house", first)
    data.rename_class(data.Renaming(data=key, name="fish", to="whale"), OWNER)
    for stale, words in [
        (lambda: add(key, "sun", 4), "renamed or deleted"),
        (lambda: remove(key, "house", first), "already been deleted"),
        (lambda: data.remove_class(data.ClassRemoval(data=key, name="house", count=1), OWNER), "gained"),
    ]:
        with pytest.raises(CnnvizError, match=words):
            stale()
    assert [name for name, _ in contents(key).values()] == ["house", "house"] and second in contents(key)
    assert library.summary(key, OWNER).classes == ("house", "whale")


def test_no_two_data_sets_have_one_title():
    keys = [collection("pets"), collection("pets"), collection("MNIST digits")]
    assert [library.load(key, OWNER).title for key in keys] == ["pets", "pets (2)", "MNIST digits (2)"]
    twin = "collected-ffffffffffff"  # as an earlier version would have kept it
    data_file.write(library.path_of(twin, OWNER), library.load(keys[0], OWNER))
    add(keys[0], "sun", 0)
    assert [listed()[key]["title"] for key in (*keys[:2], twin)] == ["pets", "pets (2)", "pets (3)"]
    assert library.summary(twin, OWNER).title == "pets (3)"


@pytest.mark.parametrize("end", ["", "z" * 60])
def test_folders_with_a_long_common_start_stay_different_classes(tmp_path, end):
    names = [f"{'leaf ' * 22}{kind}{end}" for kind in ("early", "late")]
    dataset, _ = finish(training_data(in_folder(tmp_path / "leaves", two_classes(names=names))))
    assert len(set(dataset.classes)) == 2 and max(map(len, dataset.classes)) <= 100
    assert end or dataset.classes[1].endswith("late")


def test_corrections_take_any_runs_classes_and_can_be_sent_again():
    run = {"classes": [f"letter  {number}" for number in range(47)], "trainedOn": "Letters"}

    def correct(label, strokes, **other):
        return data.correct(data.Correction(**run | other, label=label, strokes=strokes), OWNER)

    with pytest.raises(CnnvizError, match="No ink"):
        correct(46, [])
    assert data.kept_corrections(data.Corrections(**run), OWNER) is None
    for label, seed in [(46, 0), (46, 0), (3, 1), (4, 1), (46, 2), (46, 3)]:
        shown = correct(label, sketch("ring", seed))
    assert shown == data.kept_corrections(data.Corrections(**run), OWNER)
    assert library.load(shown["key"], OWNER).examples.labels.tolist() == [46, 4, 46, 46]
    assert sum(len(row["examples"]) for row in shown["classes"]) == shown["total"] == 4
    # A run on the corrections themselves must not be given its own test pictures to train on.
    assert correct(0, sketch("ring", 4), trainedOn="Misread drawings")["key"] != shown["key"]


def cut(path):
    path.write_bytes(path.read_bytes()[:-10])


def dangle(path):
    path.unlink()
    path.symlink_to(path.with_name("gone"))


def empty(path):
    path.write_bytes(b"")


@pytest.mark.parametrize("damage", [cut, dangle, empty])
def test_a_damaged_file_is_listed_can_be_deleted_and_harms_nothing_else(damage):
    sound, key = collection("Sound"), collection("Broken")
    add(key, "sun", 0)
    damage(library.path_of(key, OWNER))
    assert listed()[key]["title"] == f"{'Broken' if damage is cut else key} (damaged)"
    assert key in listed()[key]["problem"] and listed()[sound]["problem"] is None
    assert key not in library.summaries(OWNER) and add(sound, "sun", 0)["total"] == 1
    with pytest.raises(CnnvizError, match=key):
        library.summary(key, OWNER)
    data.delete(data.Data(data=key), OWNER)
    assert [path.stem for path in OWNER.data.iterdir()] == [sound]


@pytest.mark.parametrize("damage", [cut, dangle])
def test_a_damaged_download_can_be_fetched_again_or_deleted(damage, monkeypatch):
    examples, source = public.load("mnist").examples[:70], public.SOURCES["fashion-mnist"]

    def unpack(paths):
        yield 1
        return examples[:50], examples[50:]

    def fetch(file):
        yield 1

    monkeypatch.setitem(public.SOURCES, "fashion-mnist", replace(source, unpack=unpack))
    monkeypatch.setattr(public, "fetch", fetch)
    for _ in range(2):
        finish(public.download("fashion-mnist"))
        data.delete(data.Data(data="fashion-mnist"), OWNER)  # a sound copy is everyone's, and stays
        assert torch.equal(data_file.read(source.path).examples.images, examples.images)
        assert [listed()["fashion-mnist"][fact] for fact in ("download", "problem")] == [None, None]
        damage(source.path)
        assert listed()["fashion-mnist"]["download"] == 31
        assert "damaged" in listed()["fashion-mnist"]["problem"]
    data.delete(data.Data(data="fashion-mnist"), OWNER)
    assert list(source.path.parent.iterdir()) == [] and listed()["fashion-mnist"]["problem"] is None
