"""Pictures whose classes are in their names, as in cat.1.jpg."""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence

from cnnviz.datasets.archives import Entry
from cnnviz.datasets.dataset import TRAIN
from cnnviz.datasets.layout import PICTURE_ENDING, Skipped, Sorted, without_split_words
from cnnviz.datasets.split_names import is_filler, read_name, split_in

PATTERNS = (
    re.compile(r"(.+?)[ ._-]+\(?\d+\)?|(.*[^\W\d_])\d+"),  # cat.1, cat_001, cat (1), 7_12 and cat1
    re.compile(r"\d+[ ._-]+(\D.*)"),  # 1_cat
)
COPY = re.compile(r"(?<=\d)( \(\d+\)| - copy| copy( \d+)?)+$", re.IGNORECASE)
CAMERAS = re.compile(
    r"(dsc[nf]?|dcim|pxl|mvimg|vid|dji|gopr|p|screen ?shot|whatsapp|untitled|capture)\b", re.I
)


def _class_in(stem: str, pattern: re.Pattern[str]) -> str | None:
    match = pattern.fullmatch(COPY.sub("", stem))
    name = match[match.lastindex or 0] if match else ""
    if name.isdecimal():
        return name if len(name) <= 3 else None  # and not a date
    return None if is_filler(name) or CAMERAS.match(name.replace("_", " ")) else name


def labelled_by_name(pictures: Sequence[Entry], skipped: list[Skipped]) -> list[Sorted]:
    """Empty unless most of the names in some folder have one form, and their classes recur."""
    places = [unicodedata.normalize("NFC", entry.path).rpartition("/")[::2] for entry in pictures]
    sizes = Counter(folder for folder, _ in places)
    for pattern in PATTERNS:
        labels = [_class_in(PICTURE_ENDING.sub("", name), pattern) for _, name in places]
        named = Counter(folder for (folder, _), label in zip(places, labels, strict=True) if label)
        classes = {label.casefold() for label in labels if label}
        are_splits = all((name := read_name(label)) and name.is_plain for label in classes)
        is_usual = any(count >= 0.7 * sizes[folder] for folder, count in named.items())
        if is_usual and not are_splits and len(classes) <= max(2, named.total() / 2):
            break
    else:
        return []
    reason = "Its name does not say its class, as the others' do."
    skipped += [
        Skipped(entry.path, reason) for entry, label in zip(pictures, labels, strict=True) if not label
    ]
    splits = {folder: split_in(folder) or TRAIN for folder in sizes}
    found = zip(pictures, labels, places, strict=True)
    return without_split_words(
        [Sorted(entry, label, splits[folder]) for entry, label, (folder, _) in found if label]
    )
