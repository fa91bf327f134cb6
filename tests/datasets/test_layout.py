"""Which folders are splits, and which are classes."""

import pytest

from cnnviz.datasets.archives import Entry
from cnnviz.datasets.dataset import TEST, TRAIN, VALIDATION
from cnnviz.datasets.layout import sort_files
from cnnviz.errors import CnnvizError
from tests.datasets.pictures import two_classes, zipped
from tests.datasets.test_own import from_zip

PETS = ("cats", "dogs")


def placed(folders):
    """Each folder's class and split."""
    files, skipped = sort_files([Entry(f"{folder}/1.png", 0, bytes) for folder in folders])
    assert skipped == []
    return {file.entry.path.removesuffix("/1.png"): (file.label, file.split) for file in files}


@pytest.mark.parametrize("form", ["{split}/{pet}", "My data/{split}/{pet}", "{pet}/{split}"])
@pytest.mark.parametrize(
    "names",
    [
        ("training_photos", "validation_photos", "test_photos"),
        ("train_images", "valid_imgs", "testing-pics"),
        ("TrainSet", "ValSet", "TestSet"),
        ("Training Data", "Validation Data", "Test Data"),
        ("TRAINING_SET_V2", "dev set", "Test (1)"),
        ("trainingimages", "evaldata", "testset"),
        ("train2017", "val2017", "test2017"),
        ("1. Train", "2. Val", "3. Test"),
        ("cats_train", "cats_val", "cats_test"),
        ("petsTrainImages", "petsValidImages", "petsTestImages"),
        ("Train_Alphabet", "Val_Alphabet", "Test_Alphabet"),
        ("train_augmented", "val_clean", "test_original"),
        ("Training mixed", "ValidationByHand", "test - Copy"),
        ("trn", "vld", "tst"),
    ],
    ids=lambda names: names[0],
)
def test_splits_as_people_name_them(names, form):
    expected = {
        form.format(split=name, pet=pet): (pet, split)
        for name, split in zip(names, (TRAIN, VALIDATION, TEST), strict=True)
        for pet in PETS
    }
    assert placed(expected) == expected


@pytest.mark.parametrize(
    ("training", "test"),
    [
        ("{}_train", "{}_test"),
        ("train-{}", "test-{}"),
        ("train/{}_train", "test/{}_test"),
        ("{0}/{0}_train", "{0}/{0}_test"),
        ("train_augmented/{}", "test/{}"),
        ("train_augmented/images/{}", "test_original/test_original/{}"),
        ("train_station/{}", "test_station/{}"),
        ("{}", "test_xrays/{}"),
        ("train/images/{}", "test/images/{}"),
        ("{}", "test/{}"),
        ("{}", "{}/test"),
        ("photos/{}", "test_photos/{}"),
        ("test/train/{}", "test/test/{}"),
    ],
)
def test_other_arrangements(training, test):
    expected = {x.format(pet): (pet, split) for x, split in ((training, TRAIN), (test, TEST)) for pet in PETS}
    assert placed(expected) == expected


@pytest.mark.parametrize("form", ["{}", "things/{}", "train/{}", "test tube/{}"])
@pytest.mark.parametrize(
    "classes",
    [
        ("train", "bus"),
        ("train", "test tube"),
        ("train station", "test tube", "contest"),
        ("toy train", "blood test"),
        ("train", "test", "bus"),
        ("valid", "invalid"),
        ("trainers", "latest", "valley", "Restraining"),
    ],
    ids=str,
)
def test_classes_that_sound_like_splits_stay_classes(classes, form):
    expected = {form.format(name): (name, TRAIN) for name in classes}
    assert placed(expected) == expected


@pytest.mark.parametrize(
    "classes",
    [("train station", "test tube", "contest"), ("Train_Stations", "test-tubes"), ("valid", "invalid")],
)
def test_such_classes_may_have_folders_inside_them_or_splits_round_them(classes):
    nested = {f"{name}/{time}": (name, TRAIN) for name in classes for time in ("day", "night")}
    split = {f"{x}/{name}": (name, s) for x, s in (("train", TRAIN), ("test", TEST)) for name in classes}
    assert placed(nested) == nested and placed(split) == split


@pytest.mark.parametrize(
    "forms",
    [
        ["test/{}"],
        ["pets/Test Photos/{}"],
        ["seg_test/seg_test/{}"],
        ["test/images/{}"],
        ["valid/{}"],
        ["test_xrays/{}"],
        ["test cropped/{}"],
        ["test_stripped/{}"],
        ["Test - Copy/{}"],
        ["tst/chest/{}"],
        ["val_clean/{}", "test_original/{}"],
        ["val/{}", "test/{}"],
        ["{}/test"],
    ],
    ids=str,
)
def test_test_pictures_alone_are_sorted_but_not_trained_on(forms):
    folders = {form.format(pet): pet for form in forms for pet in PETS}
    found = placed(folders)
    assert {folder: label for folder, (label, split) in found.items() if split != TRAIN} == folders
    with pytest.raises(CnnvizError, match=r"only test or validation pictures, such as .*cats"):
        from_zip(zipped({f"{folder}/1.png": two_classes()["cats/0.png"] for folder in folders}))


@pytest.mark.parametrize("names", [("training_photos", "test_photos"), ("pets_train", "pets_val")])
def test_splits_with_no_classes_inside_are_not_taken_for_two_classes(names):
    with pytest.raises(CnnvizError, match="no class folders inside"):
        placed(names)


def test_a_test_folder_that_could_be_either_is_asked_about():
    with pytest.raises(CnnvizError, match="rename “control” to train"):
        placed([f"{group}/{pet}" for group in ("control", "test") for pet in PETS])
