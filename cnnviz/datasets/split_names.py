"""Reading a folder's name as a split's: train, TrainSet, valid_imgs and cats_test, but not contest."""

import re
from collections.abc import Collection, Mapping
from typing import NamedTuple

from cnnviz.datasets.dataset import TEST, TRAIN, VALIDATION

SPLIT_WORDS = {
    TRAIN: "train|training",
    VALIDATION: "val|valid|validate|validating|validation|dev|eval|evaluation",
    TEST: "test|testing|holdout",
}
# Words that say nothing of what is in the pictures.
FILLER = (
    r"(?:data|dataset|db|dir|example|file|folder|frame|image|img|jpe?g|part|photo|pic|picture|png|sample|scan"
    r"|set|split|drawing)s?|sketches|final|v|\d+"
)
WORD = re.compile(r"[A-Z]?[^\W\dA-Z_]+|[A-Z]+(?![a-z])|\d+")  # also of camelCase
SEPARATORS = " _-."


class SplitName(NamedTuple):
    split: int
    rest: str  # the name without the split's word: "cats" of cats_train, and "tube" of "test tube"
    is_last: bool  # only filler follows that word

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
                return SplitName(split, rest, is_filler(after))
    return None


def splits_among(folders: Mapping[str, Collection[str]]) -> dict[str, SplitName]:
    """Of folders side by side, each with the names of those inside it, the ones that could be splits.

    train_cats is one beside test_cats, or beside a test folder of the same classes. "train station" is not.
    """
    named = {folder: name for folder in folders if (name := read_name(folder))}

    def go_together(folder: str, other: str) -> bool:
        shared = set(folders[folder]) & set(folders[other])
        return named[folder].is_twin_of(named[other]) or (named[other].is_last and len(shared) > 1)

    return {
        folder: name
        for folder, name in named.items()
        if name.is_last or any(go_together(folder, other) for other in named)
    }
