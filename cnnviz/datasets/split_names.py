"""Reading a folder's name as a split's: train, TrainSet, valid_imgs and cats_test, but not contest."""

import re
from collections.abc import Collection, Mapping
from functools import lru_cache
from typing import NamedTuple

from cnnviz.datasets.dataset import TEST, TRAIN, VALIDATION

SPLIT_WORDS = {
    TRAIN: "train|training|trn",
    VALIDATION: "val|valid|validate|validating|validation|vld|dev|eval|evaluation",
    TEST: "test|testing|tst|holdout",
}
# Words that say nothing of what is in the pictures.
FILLER = (
    r"(?:data|dataset|db|dir|example|file|folder|frame|image|img|jpe?g|part|photo|pic|picture|png|sample|scan"
    r"|set|split|drawing)s?|sketches|final|v|\d+"
)
# Things that have a split's word in their names. Folders alone cannot tell "test tube" from "test xrays".
THING = re.compile(
    r"(test[ _-]?(tube|strip|kit)|train[ _-]?(station|track|ticket))s?(?![a-z])", re.IGNORECASE
)
WORD = re.compile(r"[A-Z]?[^\W\dA-Z_]+|[A-Z]+(?![a-z])|\d+")  # also of camelCase
SEPARATORS = " _-."


class SplitName(NamedTuple):
    split: int
    rest: str  # the name without the split's word: "cats" of cats_train, and "tube" of "test tube"
    is_last: bool  # only filler follows that word
    is_thing: bool

    @property
    def is_plain(self) -> bool:
        return is_filler(self.rest)

    def is_twin_of(self, other: "SplitName") -> bool:
        return self.split != other.split and self.rest.casefold() == other.rest.casefold()


def is_filler(text: str) -> bool:
    return all(re.fullmatch(FILLER, word.lower()) for word in WORD.findall(text))


def read_name(folder: str) -> SplitName | None:
    """None if no word of it is a split's."""
    for word in reversed(list(WORD.finditer(folder))):
        for split, words in SPLIT_WORDS.items():
            if re.fullmatch(f"(?:{words})(?:{FILLER})?", word[0].lower()):
                before, after = folder[: word.start()], folder[word.end() :]
                rest = (before.rstrip(SEPARATORS) + after).strip(SEPARATORS)
                return SplitName(split, rest, is_filler(after), bool(THING.match(folder, word.start())))
    return None


@lru_cache(maxsize=1024)
def split_in(path: str) -> int | None:
    """The split that a file's name says, or else the nearest of its folders', as x_test and train.csv do."""
    for part in reversed(path.split("/")):
        name = read_name(re.sub(r"^[xyXY](?=t|val)", "", part.replace("t10k", "test")))
        if name and not name.is_thing:
            return name.split
    return None


def splits_among(folders: Mapping[str, Collection[str]]) -> dict[str, SplitName]:
    """Of folders side by side, each with the names of all those below it, the ones that could be splits.

    train_cats is one beside test_cats, or beside any test folder of the same classes.
    """
    named = {folder: name for folder in folders if (name := read_name(folder))}

    def holds(folder: str, classes: Collection[str]) -> bool:
        shared = set(map(str.casefold, folders[folder])) & set(map(str.casefold, classes))
        return len(shared) > 1 and not named[folder].is_thing

    def go_together(folder: str, other: str) -> bool:
        a, b = named[folder], named[other]
        return a.is_twin_of(b) or ((b.is_last or a.split != b.split) and holds(folder, folders[other]))

    return {
        folder: name
        for folder, name in named.items()
        if name.is_last or holds(folder, folders) or any(go_together(folder, other) for other in named)
    }
