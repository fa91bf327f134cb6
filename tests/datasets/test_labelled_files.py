"""Picture files whose classes are in their folders, their names or a table."""

import io

import pytest
import torch

from cnnviz.datasets import archives
from cnnviz.datasets.contents import among
from cnnviz.datasets.opening import open_data, training_data
from cnnviz.errors import CnnvizError
from cnnviz.inputs import prepare, read_picture
from cnnviz.network import InputSpec
from cnnviz.work import finish
from tests.datasets.forms import COLOUR, COLOURS, PETS, PHOTOS, png, streamed, table, uploaded
from tests.datasets.pictures import drawn, in_folder, photo, zipped

ROWS = [(f"p{row}.png", pet) for row, pet in enumerate(PETS)]
CLASSES = PETS[:3]


def named(pattern):
    return {
        pattern.format(row=row, pet=pet): png(x)
        for row, (x, pet) in enumerate(zip(PHOTOS, PETS, strict=True))
    }


def with_table(rows, pattern="p{row}.png", name="labels.csv", **form):
    return named(pattern) | {name: table(rows, **form)}


FORMS = {
    "folders": named("{pet}/{row}.png"),
    "cat.1": named("{pet}.{row}.png"),
    "cat_001": named("pets/images/{pet}_{row:03}.png"),
    "cat (1)": named("{pet} ({row}).png"),
    "cat1": named("{pet}{row}.png"),
    "1_cat": named("{row}_{pet}.png"),
    "table": with_table([("file", "label"), *ROWS]),
    "no header": with_table(ROWS, "images/p{row}.png"),
    "label first": with_table([row[::-1] for row in ROWS], name="labels.tsv", delimiter="\t"),
    "no endings": with_table([("id", "breed"), *((name[:-4].upper(), pet) for name, pet in ROWS)]),
    "paths": with_table([(f"C:\\data\\{name}", pet) for name, pet in ROWS], delimiter=";", encoding="utf-16"),
    "a list": with_table([(name, f'"{pet}"') for name, pet in ROWS], name="list.txt", delimiter=" "),
    "lost zeros": with_table([("Image", "Kind"), *enumerate(PETS)], "{row:04}.png"),
    "more columns": with_table(
        [("", "class_id", "size", "name", "class"), *((x, x % 3, x % 4, *row) for x, row in enumerate(ROWS))]
    ),
    "one-hot": with_table(
        [("image", *CLASSES), *((name, *(float(pet == x) for x in CLASSES)) for name, pet in ROWS)]
    ),
    "untidy": with_table(
        [("My pets",), (), ("file ", " label", ""), *((f" {a}", f"{b} ", "") for a, b in ROWS), ()]
    ),
    "typed": with_table([("p0.png", "Cat."), ("p1.png", "\uff44og"), *ROWS[2:]]),
    "batches": {f"week{int(x[1:-4]) % 2}/{x}": y for x, y in named("p{row}.png").items()}
    | {"a.csv": table(ROWS)},
    "folders and numbers": with_table([(x, row % 3) for row, (x, _) in enumerate(ROWS)], "{pet}/p{row}.png"),
}


def pets_in(data):
    """Each picture's class, by which of the photos it is."""
    inputs, names, _ = streamed(data, COLOUR)
    return {
        int((x == COLOURS).flatten(1).all(1).nonzero()): name for x, name in zip(inputs, names, strict=True)
    }


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_pictures_and_the_same_splits(form, tmp_path):
    in_folder(tmp_path / "a", FORMS[form])
    in_folder(tmp_path, {"a.zip": zipped(FORMS[form]), "folders.zip": zipped(FORMS["folders"])})
    for name in ("a", "a.zip"):
        with open_data(tmp_path / name) as data:
            assert (pets_in(data), data.part) == (dict(enumerate(PETS)), "all")
    found, wanted = (finish(training_data(tmp_path / name))[0] for name in ("a", "folders.zip"))
    assert found.classes == wanted.classes and len(found["test"]) == len(wanted["test"])
    assert form == "batches" or torch.equal(found["test"].images, wanted["test"].images)


def test_a_table_may_be_named_itself_or_be_chosen_with_a_zip(tmp_path):
    with open_data(
        in_folder(tmp_path, FORMS["no header"] | {"old.csv": b"p1.png,fish"}) / "labels.csv"
    ) as data:
        assert pets_in(data) == dict(enumerate(PETS))
    files = {"images.zip": zipped(named("p{row}.png")), "labels.csv": table(ROWS)}
    assert sorted(x.label for x in among(archives.in_upload(uploaded(files))).files) == sorted(PETS)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_accents_survive_each_encoding(encoding, tmp_path):
    words = {"cat": "Kätzchen", "dog": "chien âgé", "guinea pig": "cobaya niño"}
    with open_data(
        in_folder(tmp_path, with_table([(x, words[y]) for x, y in ROWS], encoding=encoding))
    ) as data:
        assert pets_in(data) == {row: words[pet] for row, pet in enumerate(PETS)}


def test_what_the_table_and_the_folder_do_not_share_is_named(tmp_path):
    rows = [
        ("file", "label"),
        ("gone.png", "cat"),
        ("p1.png", ""),
        ("p2.png", "dog"),
        *ROWS[2:],
        ("p3.png", "Cat"),
    ]
    with open_data(in_folder(tmp_path, with_table(rows))) as data:
        assert pets_in(data) == dict(list(enumerate(PETS))[3:])
    assert dict(data.skipped) == {
        "gone.png": "It is in line 2 of labels.csv, but there is no such file.",
        "p0.png": "No table gives its label.",
        "p1.png": "It has no label in line 3 of labels.csv.",
        "p2.png": "labels.csv labels it both “dog” and “guinea pig”.",
    }


@pytest.mark.parametrize("form", ["table", "names", "folders"])
def test_small_and_capital_letters_are_two_classes(form, tmp_path):
    letters = list("aAb") * 10
    paths = [
        {"table": f"p{row}", "names": f"{x}.{row}", "folders": f"{x}/{row}"}[form]
        for row, x in enumerate(letters)
    ]
    files = {f"{path}.png": png(x) for path, x in zip(paths, PHOTOS, strict=True)}
    labels = {"a.csv": table(zip(paths, letters, strict=True))} if form == "table" else {}
    with open_data(path := in_folder(tmp_path, {"a.zip": zipped(files | labels)}) / "a.zip") as data:
        assert pets_in(data) == dict(enumerate(letters))
    assert finish(training_data(path))[0].classes == ("A", "a", "b")


def halves(pattern):
    """Both number their pictures from 0."""
    return {
        pattern.format(split=("train", "test")[row // 21], row=row % 21, pet=pet): png(PHOTOS[row])
        for row, pet in enumerate(PETS)
    }


@pytest.mark.parametrize(
    "files",
    [
        halves("{split}/{pet}/{row}.png"),
        halves("{split}/{pet}.{row}.png"),
        {f"{pet}/{row // 3}.png": png(PHOTOS[row]) for row, pet in enumerate(PETS)}
        | {
            name: table(((f"{PETS[row]}/{row // 3}.png", row % 3) for row in rows), "\t")
            for name, rows in (("train.txt", range(21)), ("test.txt", range(21, 30)))
        },
        halves("{split}/{row}.png")
        | {"train.csv": table(enumerate(PETS[:21])), "test.csv": table(enumerate(PETS[21:]))},
        halves("{split}/p{row}.png") | {"train/a.csv": table(ROWS[:21]), "test/a.csv": table(ROWS[:9])},
        with_table(
            [("file", "label", "split"), *((*x, ("train", "test")[row // 21]) for row, x in enumerate(ROWS))]
        ),
    ],
)
def test_a_test_part_is_what_is_scored(files, tmp_path):
    with open_data(in_folder(tmp_path, files)) as data:
        assert (pets_in(data), data.part, data.skipped) == (dict(list(enumerate(PETS))[21:]), "test", [])
    assert finish(training_data(tmp_path))[0].summary.sizes == (18, 3, 9)


@pytest.mark.parametrize(
    ("folder", "pattern", "part"),
    [
        ("a", "test/cat/{row}.png", "test"),
        ("a", "val/cat/{row}.png", "validation"),
        ("cat", "IMG_{row}.png", "all"),
    ],
)
def test_one_class_of_test_pictures_can_be_scored(folder, pattern, part, tmp_path):
    with open_data(in_folder(tmp_path / folder, named(pattern))) as data:
        assert (pets_in(data), data.part) == (dict.fromkeys(range(30), "cat"), part)


@pytest.mark.parametrize(
    "spec", [InputSpec((1, 28, 28)), InputSpec((3, 20, 20), "photo", (0.4,), (0.2,), crop=0.8)]
)
def test_a_file_is_prepared_as_an_upload_is(spec, tmp_path):
    files = {"a/1.png": drawn("ring", 0), "a/2.png": b"oops", "b/1.jpg": drawn("triangle", 1)}
    with open_data(in_folder(tmp_path, files)) as data:
        inputs, _, rows = streamed(data, spec)
    assert [path for path, _ in data.skipped] == ["a/2.png"]
    for x, row in zip(inputs, rows, strict=True):
        assert torch.equal(x, prepare(read_picture(io.BytesIO(files[data.name_of(row)])), spec))


@pytest.mark.parametrize(
    ("files", "reason"),
    [
        (named("images/IMG_{row}.png") | {"images/DSC_1.png": photo((0, 0, 0), 0)}, "no labelled pictures"),
        (named("test/{row}.png"), "no labelled pictures"),
        (named("p{row}.png") | {"labels.xlsx": b"PK"}, "labels.xlsx: .*Save it as CSV"),
        (with_table([("file",), *((x,) for x, _ in ROWS)]), "no column of labels|names none"),
        (
            with_table([("file", "a", "b"), *((*x, row % 2) for row, x in enumerate(ROWS))]),
            "any of “a” and “b”",
        ),
        (with_table(ROWS, "q{row}.png"), "labels.csv names none of the pictures"),
        (with_table(ROWS, "images/p{row}.png") | named("data/p{row}.png"), "“p0.png” in line 1 could be"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_cannot_be_used_is_refused_with_the_cause(files, reason, tmp_path):
    in_folder(tmp_path, {"a.zip": zipped(files)})
    with pytest.raises(CnnvizError, match=reason), open_data(tmp_path / "a.zip"):
        pass
