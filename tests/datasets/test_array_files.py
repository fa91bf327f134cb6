"""Tables of pixels, NumPy's files and IDX."""

import gzip
import random
import tracemalloc

import numpy as np
import pytest

from cnnviz.datasets import archives, streams
from cnnviz.datasets.contents import among
from cnnviz.datasets.opening import open_data, training_data
from cnnviz.datasets.streams import LabelledArrays
from cnnviz.errors import CnnvizError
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
    idx,
    idx_pair,
    kaggle,
    npy,
    npz,
    png,
    read,
    streamed,
    table,
    uploaded,
)
from tests.datasets.pictures import in_folder, zipped

HEADER, *ROWS = kaggle()
LAST = [[*row[1:], row[0]] for row in kaggle()]
FLAT, OTHERS = DIGITS.reshape(60, -1), (DIGITS[:40, ::-1], LABELS[:40])
UNLABELLED = table(row[1:] for row in kaggle())


def with_ids(rows, first=0):
    return [[number, *row] for number, row in enumerate(rows, first)]


ONE_FILE = {
    "kaggle.csv": table(kaggle()),
    "no header.csv": table(ROWS),
    "label last.csv": table(LAST),
    "label last, no header.csv": table(LAST[1:]),
    "numbered columns.csv": table([range(785), *LAST[1:]]),
    "pandas index.csv": table([["", *range(785)], *with_ids(ROWS)]),
    "named index.csv": table([["Id", *HEADER], *with_ids(ROWS, 1)]),
    "index, no header.csv": table(with_ids(LAST[1:])),
    "sorted columns.csv": table(zip(*sorted(zip(*kaggle(), strict=True), reverse=True), strict=True)),
    "another name.csv": table([["answer", *HEADER[1:]], *ROWS]),
    "savetxt.txt": table(([f"{x:.18e}" for x in row] for row in ROWS), " "),
    "from 0 to 1.csv": table([HEADER, *([row[0], *(x / 255 for x in row[1:])] for row in ROWS)]),
    "german.csv": table(([row[0], *(str(x / 255).replace(".", ",") for x in row[1:])] for row in ROWS), ";"),
    "unicode text.tsv": table(kaggle(), "\t", "\r\n", "utf-16"),
    "titled.csv": table(
        [["My digits"], [], HEADER, *ROWS[:9], [""] * 785, HEADER, *ROWS[9:]], encoding="utf-8-sig"
    ),
    "quoted.csv": table([*(f'"{x}"' for x in row), ""] for row in kaggle()),
    "fer.csv": table([["emotion", "pixels"], *([row[0], " ".join(map(str, row[1:]))] for row in ROWS)]),
    "packed.csv.gz": gzip.compress(table(kaggle())),
    "images.npz": npz(images=DIGITS, labels=LABELS, ids=np.arange(60)),
    "sklearn.npz": npz(y=np.array(NAMES), X=np.asfortranarray(FLAT.astype(float))),
    "unnamed.npz": npz(np.eye(10)[LABELS], DIGITS[..., None] / np.float32(255)),
    "big-endian.npz": npz(data=DIGITS.astype(">i2"), target=LABELS.astype(">i4")),
}
SEVERAL = {
    "keras": {"mnist.npz": npz(x_train=OTHERS[0], y_train=OTHERS[1], x_test=DIGITS, y_test=LABELS)},
    "camel case": {"a.npz": npz(trainX=OTHERS[0], trainY=OTHERS[1], testX=DIGITS, testY=LABELS)},
    "medmnist": {
        "a.npz": npz(
            train_images=OTHERS[0],
            train_labels=OTHERS[1][:, None],
            test_images=DIGITS,
            test_labels=LABELS[:, None],
        )
    },
    "kmnist": {
        f"k-{split}-{kind}.npz": npz(array)
        for split, arrays in (("train", OTHERS), ("test", (DIGITS, LABELS)))
        for kind, array in zip(("imgs", "labels"), arrays, strict=True)
    },
    "npy": dict(
        zip(
            ("Xtrain.npy", "ytrain.npy", "Xtest.npy", "ytest.npy"),
            map(npy, (*OTHERS, DIGITS, LABELS)),
            strict=True,
        )
    ),
    "idx": idx_pair("train", *OTHERS) | idx_pair("t10k"),
    "idx twice": idx_pair("raw/train", *OTHERS, ".gz")
    | idx_pair("raw/t10k", ending=".gz")
    | idx_pair("raw/t10k"),
    "csv": {
        "mnist_train.csv": table(kaggle(*OTHERS)),
        "mnist_test.csv": table(kaggle()),
        "cover.png": png(DIGITS[0]),
    },
    "csv in folders": {"train/data.csv": table(kaggle(*OTHERS)), "test/data.csv": table(kaggle())},
    "a column of splits": {
        "a.csv": table(
            [
                [*HEADER, "Usage"],
                *([*x, "Training"] for x in kaggle(*OTHERS)[1:]),
                *([*x, "PublicTest"] for x in ROWS),
            ]
        )
    },
}


@pytest.mark.parametrize("name", ONE_FILE)
def test_a_file_gives_the_same_digits(name, tmp_path):
    check(in_folder(tmp_path, {name: ONE_FILE[name]}) / name)


@pytest.mark.parametrize("form", SEVERAL)
def test_training_and_test_files_in_a_folder_a_zip_and_an_upload(form, tmp_path):
    files = SEVERAL[form]
    in_folder(tmp_path, {"a.zip": zipped(files)} | {f"a/{name}": x for name, x in files.items()})
    for path in (tmp_path / "a", tmp_path / "a.zip"):
        check(path)
    with open_data(tmp_path / "a") as data:
        assert data.part == "test"
    sent = among(archives.in_upload(uploaded(files))).streams[-1]
    assert streamed(LabelledArrays("", sent, "test"), MNIST_SCALED)[0].allclose(EXPECTED)
    dataset, _ = finish(training_data(tmp_path / "a.zip"))
    assert np.array_equal(dataset["test"].images[:, 0], DIGITS) and sum(dataset.summary.sizes) == 100


@pytest.mark.parametrize("name", idx_pair("t10k", ending=".gz"))
def test_an_idx_file_finds_its_partner(name, tmp_path, capsys):
    check(in_folder(tmp_path, idx_pair("train", *OTHERS) | idx_pair("t10k", ending=".gz")) / name)
    assert finish(training_data(tmp_path / name))[0].summary.sizes[0] > 30
    assert "no fair test" in capsys.readouterr().err


@pytest.mark.parametrize("images", [PHOTOS, PHOTOS.transpose(0, 3, 1, 2)])
@pytest.mark.parametrize("is_last", [False, True])
@pytest.mark.parametrize("labels", [PETS, list("012") * 10])
def test_colour_pictures_in_a_table_with_no_header(images, is_last, labels, tmp_path):
    rows = [[*row[1:], row[0]] if is_last else row for row in kaggle(images, labels)[1:]]
    check(in_folder(tmp_path, {"a.csv": table(rows)}) / "a.csv", COLOURS, labels, COLOUR)


def test_the_label_is_found_past_a_long_run_of_zeros(tmp_path):
    zero = next(row for row in LAST[1:] if row[-1] == 0)
    in_folder(tmp_path, {"a.csv": table([zero] * 250 + LAST[1:] * 3)})
    assert read(tmp_path / "a.csv")[1] == ["0"] * 250 + NAMES * 3


def test_class_names_come_with_an_npz(tmp_path):
    in_folder(tmp_path, {"a.npz": npz(x=PHOTOS, y=np.arange(30) % 3, class_names=PETS[:3])})
    check(tmp_path / "a.npz", COLOURS, PETS, COLOUR)


def test_bad_rows_are_named_and_kaggles_test_table_is_left_out(tmp_path):
    rows = [HEADER, *ROWS[:3], ["", *ROWS[3][1:]], [*ROWS[4][:-1], "x"], *ROWS[5:-1], ROWS[-1][:400]]
    files = {"train.csv": table(rows), "test.csv": UNLABELLED, "sample_submission.csv": b"ImageId,Label\n1,0"}
    with open_data(in_folder(tmp_path, files)) as data:
        _, names, found = streamed(data, MNIST_SCALED)
    assert found == [0, 1, 2, *range(5, 59)] and names == [NAMES[row] for row in found]
    assert [path for path, _ in data.skipped] == ["test.csv", *(f"train.csv, line {x}" for x in (5, 6, 61))]


def test_memory_does_not_grow_with_the_number_of_pictures(tmp_path, monkeypatch):
    def peak(name, times):
        digits, labels = np.tile(DIGITS, (times, 1, 1)), np.tile(LABELS, times)
        files = {"a.csv": table(ROWS) * times, "a.npz": npz(x=digits, y=labels)} | idx_pair(
            "a", digits, labels
        )
        in_folder(tmp_path, files)
        tracemalloc.start()
        with open_data(tmp_path / name) as data:
            assert sum(len(batch.rows) for batch in data.batches(MNIST_SCALED, 128)) == 60 * times
        most = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return most

    monkeypatch.setattr(streams, "SURVEYED_VALUES", 1)
    for name in ("a.csv", "a.npz", "a-images-idx3-ubyte"):
        assert peak(name, 30) + 120 * DIGITS.nbytes / 4 > peak(name, 150)


class Trap:
    def __reduce__(self):
        return pytest.fail, ("A pickle was loaded.",)


@pytest.mark.parametrize(
    ("files", "reason"),
    [
        ({"test.csv": UNLABELLED}, "no labels, as Kaggle's test.csv"),
        ({"a.csv": table(row[1:] for row in ROWS)}, "no labels"),
        ({"a.csv": table([["id", *HEADER[1:]], *with_ids(row[1:] for row in ROWS)])}, "no labels"),
        ({"a.csv": table(with_ids(row[1:] for row in ROWS * 2))}, "no labels"),
        ({"a.csv": table([0, *row[1:]] for row in ROWS)}, "first column or the last"),
        ({"a.csv": table(row[:700] for row in ROWS)}, "700 columns"),
        ({"a.csv": table([["a", "b", *HEADER[1:]], *([1, *row] for row in ROWS)])}, "any of “a” and “b”"),
        ({"a.csv": table([HEADER])}, "no pictures"),
        ({"a.csv": b""}, "is empty"),
        ({"a.csv": b"\0\1\2\3" * 99}, "not text"),
        ({"a.csv.gz": gzip.compress(b"1," * 2**23)}, "line is longer"),
        ({"a.csv.gz": gzip.compress(table(ROWS))[:-99]}, "cut short"),
        ({"a.csv.gz": gzip.compress(table(ROWS) + b"\n" * 2**24)}, "lines are empty"),
        ({"a.csv": table(ROWS), "b.csv": table(ROWS)}, "several tables"),
        ({"a.xlsx": zipped({"a": b""})}, "Save it as CSV"),
        ({"a.npz": npz(x=DIGITS, y=np.array([Trap()] * 60))}, "Python objects"),
        ({"a.npz": npz(x=DIGITS, y=LABELS[1:])}, "60 pictures, but “y” has 59"),
        ({"a.npz": npz(x=DIGITS)}, "no labels came"),
        ({"a.npz": npz(DIGITS, LABELS, *OTHERS)}, "any of “a arr_0” and “a arr_2”"),
        ({"a.npz": b"hello"}, "not a zip"),
        ({"a-images-idx3-ubyte": idx(DIGITS)}, "come in twos"),
        (idx_pair("a") | {"a-images-idx3-ubyte": idx(DIGITS)[:-1]}, "cut short"),
        (idx_pair("a") | {"a-images-idx3-ubyte": b"\0\0\x08\x03" + b"\xff" * 12}, "past the limits"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_cannot_be_used_is_refused_with_the_cause(files, reason, tmp_path):
    with pytest.raises(CnnvizError, match=reason):
        read(in_folder(tmp_path, files))


@pytest.mark.parametrize("ending", ["csv", "npz", "npy", "idx"])
def test_a_damaged_file_never_gives_another_kind_of_error(ending):
    small, labels, chance, refused = DIGITS[:5, 10:14, 10:14], LABELS[:5], random.Random(0), 0
    whole = {
        "csv": {"a.csv": table(kaggle(small, labels))},
        "npz": {"a.npz": npz(x=small, y=labels)},
        "npy": {"x.npy": npy(small), "y.npy": npy(labels)},
        "idx": idx_pair("a", small, labels),
    }[ending]
    for _ in range(300):
        files = {name: bytearray(content) for name, content in whole.items()}
        for content in chance.choices(list(files.values()), k=2):
            content[chance.randrange(len(content))] = chance.choice([chance.randrange(256), *b'\0\n",9'])
        try:
            for stream in among(archives.in_upload(uploaded(files))).streams:
                list(LabelledArrays("", stream, "all").batches(MNIST_SCALED, 9))
        except CnnvizError:
            refused += 1
    assert 0 < refused < 300
