"""Which data goes with a model, and which of it is a fair test."""

import shutil
from dataclasses import replace

import pytest
import torch

import cnnviz
from cnnviz.datasets import library, mnist
from cnnviz.datasets.dataset import Dataset, Examples, hold_out
from cnnviz.errors import CnnvizError
from cnnviz.network import Architecture, Network
from cnnviz.storage import files
from cnnviz.storage.workspace import OWNER, Workspace
from cnnviz.training import Settings
from cnnviz.training.plan import Plan
from cnnviz.training.record import Record
from cnnviz.ui.evaluating.choices import suits
from cnnviz.zoo import attached, saved

ADA, BEN = Workspace("ada"), Workspace("ben")
LETTERS = tuple("abcdefghij")

pytestmark = pytest.mark.usefixtures("empty_home")


def upload(classes, workspace=ADA):
    images, labels = mnist.load("test")
    examples = Examples(images[:60, None], labels[:60] % len(classes))
    return library.keep(
        Dataset("Mine", tuple(classes), "handwriting", examples, hold_out(examples.labels)), workspace
    )


def letters(seed=0):
    digits = cnnviz.load("digits", "cpu")
    return Network.untrained(Architecture(digits.architecture.input, digits.layers, LETTERS), seed)


def run_on(data, **plan):
    summary = library.summary(upload(LETTERS, BEN), BEN)
    with Record.preparing(ADA) as record:
        letters().save(record.model_file)
        letters(1).save(record.snapshot_file(3))
        facts = {"data": summary, "network": "", "parameters": 1, "examples": 1, "settings": Settings()}
        return record.publish(ADA, plan=Plan(data=data, **plan), **facts)


def test_an_attachment_to_everyones_model_is_private_and_can_be_undone():
    data = upload("731")
    attached.attach("digits", data, ADA)
    assert [attached.data_of("digits", who) for who in (ADA, BEN, OWNER)] == [data, "mnist", "mnist"]
    assert [attached.unseen_part("digits", key, ADA) for key in (data, "mnist")] == ["all", "test"]
    with pytest.raises(CnnvizError, match="no longer there"):
        attached.attach("digits", data, BEN)
    attached.attach("digits", None, ADA)
    assert attached.data_of("digits", ADA) is None


def test_a_mismatch_is_named_and_changes_nothing():
    with pytest.raises(CnnvizError, match="“zebra”"):
        attached.attach("digits", upload(["1", "zebra"]), ADA)
    with pytest.raises(CnnvizError, match="only to a classifier"):
        attached.attach("pose", "mnist", ADA)
    assert attached.data_of("digits", ADA) == "mnist"


def test_it_follows_a_rename_and_a_copy_of_the_home_but_not_a_replacement(
    empty_home, tmp_path_factory, monkeypatch
):
    data = upload("ca")
    saved.keep(letters(), "first", ADA)
    attached.attach("first", data, ADA)
    saved.rename("first", "second", ADA)
    moved = shutil.copytree(ADA.folder.parent.parent, tmp_path_factory.mktemp("moved") / "home")
    monkeypatch.setenv("CNNVIZ_HOME", str(moved))
    assert attached.data_of("second", ADA) == data
    saved.keep(letters(1), "second", ADA, overwrite=True)
    assert attached.data_of("second", ADA) is None


def test_it_goes_with_a_deleted_model_or_deleted_data():
    data = upload("ca")
    saved.keep(letters(), "mine", ADA)
    attached.attach("mine", data, ADA)
    saved.delete("mine", ADA)
    saved.keep(letters(), "mine", ADA)
    assert attached.data_of("mine", ADA) is None
    attached.attach("mine", data, ADA)
    library.delete(data, ADA)
    assert attached.data_of("mine", ADA) is None


def test_a_run_its_snapshots_and_a_model_saved_from_it_know_their_data():
    first, data, other = upload(LETTERS), upload(LETTERS), upload(LETTERS)
    extra = upload(LETTERS)
    earlier = run_on(first, extra=extra)
    run = run_on(data, start=earlier.key)
    assert attached.data_of(run_on(run.key).key, ADA) == data
    assert attached.data_of(run.key, ADA) == attached.data_of(f"{run.key}:3", ADA) == data
    saved.copy(run.key, "kept", ADA)
    for record in (run, earlier):
        files.remove(record.folder)
    assert attached.data_of("kept", ADA) == data and attached.mixed_in("kept", ADA) == [extra]
    assert [attached.unseen_part("kept", key, ADA) for key in (first, data, other)] == ["test", "test", "all"]
    library.delete(data, ADA)
    assert attached.data_of("kept", ADA) is None


def from_the_first_release(key):
    path = library.path_of(key, ADA)
    path.write_bytes(path.read_bytes().replace(rb"version\":3", rb"version\":1"))
    return key


def test_only_an_earlier_releases_data_is_guessed_and_whatever_the_dates():
    saved.keep(letters(), "old", ADA)
    later = upload(LETTERS)
    assert attached.data_of("old", ADA) is None
    data = from_the_first_release(upload(LETTERS))  # its file is newer than the model's, as in a copied home
    assert attached.data_of("old", ADA) == data
    assert [attached.unseen_part("old", key, ADA) for key in (data, later)] == ["test", "all"]
    saved.keep(letters(1), "imported", ADA)
    attached.note_import("imported", ADA)
    assert attached.data_of("imported", ADA) is None
    assert attached.unseen_part("imported", data, ADA) == "all"


def test_a_guess_outlasts_new_data_with_the_same_classes():
    saved.keep(letters(), "old", ADA)
    first = library.start_collection("First", LETTERS, "handwriting", ADA)
    assert attached.data_of("old", ADA) == first
    library.start_collection("Second", LETTERS, "handwriting", ADA)
    upload(LETTERS)
    assert attached.data_of("old", ADA) == first


def test_naming_its_classes_keeps_its_weights_and_its_data():
    digits, data = cnnviz.load("digits", "cpu"), upload("012")
    saved.keep(digits, "mine", ADA)
    attached.attach("mine", data, ADA)
    saved.name_classes("mine", LETTERS, ADA)
    named = Network.read(ADA.models / "mine.safetensors")
    assert named.classes == LETTERS and all(x.equal(named.weights[key]) for key, x in digits.weights.items())
    assert attached.data_of("mine", ADA) == data
    with pytest.raises(CnnvizError, match="everyone's"):
        saved.name_classes("digits", LETTERS, ADA)


def test_bare_numbers_are_paired_unasked_only_with_their_kind_of_picture():
    labels = torch.arange(30) % 10
    examples = Examples(torch.zeros(30, 3, 32, 32, dtype=torch.uint8), labels)
    photos = library.keep(Dataset("Photos", tuple("0123456789"), "photo", examples, hold_out(labels)), ADA)
    assert suits("objects", photos, ADA) and not suits("digits", photos, ADA)
    digits = upload("0123456789")
    assert suits("digits", digits, ADA) and not suits("objects", digits, ADA)


def test_an_offered_model_does_not_bring_the_owners_data():
    data = upload(LETTERS, OWNER)
    saved.keep(replace(letters(), dataset=data), "mine", OWNER)
    name = saved.offer(OWNER.models / "mine.safetensors")
    assert [attached.data_of(name, who) for who in (OWNER, ADA)] == [data, None]
