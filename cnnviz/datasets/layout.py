"""Working out each file's class and split from the folders that it is in."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Sequence
from functools import cache
from itertools import combinations
from typing import NamedTuple

from cnnviz.datasets.archives import Entry
from cnnviz.datasets.dataset import TEST, TRAIN
from cnnviz.datasets.split_names import SplitName, is_filler, read_name, splits_among
from cnnviz.errors import CnnvizError

LITTER = {"__macosx", "thumbs.db", "ehthumbs.db", "desktop.ini", "icon\r", "@eadir"}
PICTURE_ENDING = re.compile(r"\.(png|jpe?g|jfif|gif|bmp|tiff?|webp|avif|hei[cf]|p[bgpn]m)$", re.IGNORECASE)
DIGITS = re.compile(r"[0-9]+")
ADVICE = (
    "Put each class's pictures in a folder of its own, as in cats/1.jpg and dogs/1.jpg. Or name them as in "
    "cat.1.jpg, or add a .csv of their names and labels."
)
IS_LITTER = re.compile(
    rf"(?:^|/)(?:\.(?!\.?/)|~\$|(?:{'|'.join(map(re.escape, LITTER))})(?:/|$))", re.IGNORECASE
)

Placed = list[tuple[list[str], Entry]]  # each file, with the folders that it is in


class Sorted(NamedTuple):
    entry: Entry
    label: str
    split: int


class Skipped(NamedTuple):
    path: str
    reason: str


def class_key(files: Iterable[Sorted]) -> Callable[[str], str]:
    """What the labels of one class have in common. train/Cat goes with test/cat.

    But where one split has both a and A, the classes are letters, and capitals count.
    """
    letters = {(file.label, file.split) for file in files if len(file.label) == 1}
    if len({(label.casefold(), split) for label, split in letters}) == len(letters):
        return str.casefold
    return lambda label: label if len(label) == 1 else label.casefold()


def is_litter(path: str) -> bool:
    """Hidden files, and what systems leave behind."""
    return IS_LITTER.search(path) is not None


def sort_files(entries: Sequence[Entry]) -> tuple[list[Sorted], list[Skipped]]:
    """Every file is sorted, or listed as skipped."""

    @cache  # a folder's files share one list
    def folders_in(path: str) -> list[str]:
        # A Mac writes é as two characters, and other systems as one.
        return [name for name in unicodedata.normalize("NFC", path).split("/") if name not in ("", ".", "..")]

    placed, skipped = [], []
    for entry in sorted(entries, key=lambda entry: natural_order(entry.path)):
        folder, _, name = entry.path.rpartition("/")
        if PICTURE_ENDING.search(name) or "." not in name:
            placed.append((folders_in(folder), entry))
        else:
            skipped.append(Skipped(entry.path, "Its name is not a picture's."))

    placed, wrappers = _unwrapped(placed, skipped)
    if (files := _in_split_folders(placed, skipped)) is None:
        files = _in_class_folders(placed, _split_of(wrappers))
    return sorted(without_split_words(files), key=lambda file: file.split), skipped


def _in_split_folders(placed: Placed, skipped: list[Skipped]) -> list[Sorted] | None:
    """As in train/cats and test/cats. None if the folders at the top are classes."""
    inside = _subfolders(placed)
    splits = splits_among(_subfolders(placed, depth=None))
    # A class may be called "train" or "valid". A split has the classes' folders inside it.
    if not any(inside[top] and name.split == TRAIN for top, name in splits.items()):
        return _beside_held_out_folders(placed, splits, skipped)
    if len(splits) == 1:
        raise CnnvizError(
            f"“{next(iter(splits))}” has folders inside it, so it could be a class or the training "
            "split. If it is the split, choose that folder itself. If it is a class, flatten it."
        )
    skipped += [
        Skipped(entry.path, "It is outside the train, validation and test folders.")
        for folders, entry in placed
        if folders[0] not in splits
    ]
    return _in_splits(placed, splits, skipped)


def _beside_held_out_folders(
    placed: Placed, splits: dict[str, SplitName], skipped: list[Skipped]
) -> list[Sorted] | None:
    """As in cats, dogs and test/cats, where the training pictures have no folder of their own."""
    inside = _subfolders(placed)
    if splits.keys() == inside.keys() and len({name.split for name in splits.values()}) > 1:
        is_family = _are_one_family(list(splits.values()))
        if is_family and not any(inside.values()):
            raise CnnvizError(f"Its folders are splits, with no class folders inside them. {ADVICE}")
        if is_family or all(inside.values()):
            return _in_splits(placed, splits, skipped)
    held_out = {top: name for top, name in splits.items() if inside[top]}
    strays: list[Skipped] = []
    rest, wrappers = _unwrapped([(folders, x) for folders, x in placed if folders[0] not in held_out], strays)
    classes = {folders[0].casefold() for folders, _ in rest}
    if not (held_out and all(classes & set(map(str.casefold, inside[top])) for top in held_out)):
        return None
    if not all(map(is_filler, wrappers)):  # images/cats beside test/cats is clear, but control/cats is not
        if tests := [top for top, name in held_out.items() if name.split == TEST]:
            raise CnnvizError(
                f"“{tests[0]}” has folders inside it, so it could be a class or the test split. "
                f"If it is the split, rename “{wrappers[0]}” to train. If it is a class, flatten it."
            )
        return None  # valid beside invalid
    skipped += strays
    return _in_class_folders(rest, TRAIN) + _in_splits(placed, held_out, skipped)


def _are_one_family(names: list[SplitName]) -> bool:
    """Such as train and test_set, or pets_train and pets_test. Not "toy train" and "blood test"."""
    return len({"" if name.is_plain else name.rest.casefold() for name in names}) == 1


def _in_splits(placed: Placed, splits: dict[str, SplitName], skipped: list[Skipped]) -> list[Sorted]:
    files = []
    for top, name in sorted(splits.items()):
        inside = [(folders[1:], entry) for folders, entry in placed if folders[0] == top]
        files += [Sorted(x, folders[0], name.split) for folders, x in _unwrapped(inside, skipped, top)[0]]
    return files


def _in_class_folders(placed: Placed, split: int) -> list[Sorted]:
    """The classes may have splits inside them, as in cats/train and cats/test."""
    inner: dict[tuple[str, ...], int] = {}
    for top, inside in _subfolders(placed).items():
        names = {folder: name for folder in inside if (name := read_name(folder)) and not name.is_thing}
        for folder, name in names.items():
            if name.is_plain or len({other.split for other in names.values()}) > 1:
                inner[top, folder] = name.split
    if TRAIN not in inner.values() and {top for top, _ in inner} != {folders[0] for folders, _ in placed}:
        inner = {}  # only some have one, as with tickets/valid, so it is no split
    return [Sorted(entry, folders[0], inner.get(tuple(folders[:2]), split)) for folders, entry in placed]


def without_split_words(files: list[Sorted]) -> list[Sorted]:
    """cats_train and cats_test are one class, where other classes come in such pairs too."""
    names = {label: name for label in {file.label for file in files} if (name := read_name(label))}
    paired = {a.rest.casefold() for a, b in combinations(names.values(), 2) if a.is_twin_of(b)}
    if len(paired) < 2:
        return files
    return [Sorted(x.entry, name.rest, name.split) if (name := names.get(x.label)) else x for x in files]


def _split_of(wrappers: list[str]) -> int:
    """The folder round the classes may say that they are all test pictures."""
    for wrapper in reversed(wrappers):
        if (name := read_name(wrapper)) and not name.is_thing:
            return name.split
    return TRAIN


def _subfolders(placed: Placed, depth: int | None = 1) -> dict[str, set[str]]:
    inside: dict[str, set[str]] = {}
    for folders in dict.fromkeys(tuple(folders) for folders, _ in placed):
        inside.setdefault(folders[0], set()).update(folders[1:][:depth])
    return inside


def _unwrapped(placed: Placed, skipped: list[Skipped], split: str | None = None) -> tuple[Placed, list[str]]:
    """Go down through the folders that wrap everything, and name them.

    A split may hold one class, so inside one only its own name again, or one such as images, is a wrapper.
    """
    wrappers: list[str] = []
    while True:
        skipped += [
            Skipped(entry.path, "It is not in a class's folder.") for folders, entry in placed if not folders
        ]
        placed = [(folders, entry) for folders, entry in placed if folders]
        if len({folders[0] for folders, _ in placed}) != 1 or all(len(folders) == 1 for folders, _ in placed):
            return placed, wrappers
        top = placed[0][0][0]
        if split and top != split and not (top.isalpha() and is_filler(top)):
            return placed, wrappers
        wrappers.append(top)
        placed = [(folders[1:], entry) for folders, entry in placed]


def natural_order(name: str) -> str:
    """So that 2 comes before 10, and a before B."""
    plain = unicodedata.normalize("NFC", name).casefold()
    return DIGITS.sub(lambda number: f"\0{number[0]:0>20}\0", plain) + f"\0\0{name}"
