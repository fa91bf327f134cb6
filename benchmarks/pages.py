"""Measure how pages are read: several digits given to a classifier, tilted rows, forms and streaks of light.

python -m benchmarks.pages --pen-digits FILE --pictures FOLDER [PART …]
"""

import argparse
from collections.abc import Iterable, Iterator
from itertools import product
from pathlib import Path

import numpy as np
import torch
from PIL import Image

from benchmarks.accuracy import as_files, opened
from cnnviz import zoo
from cnnviz.datasets import mnist, pen_digits
from cnnviz.datasets.dataset import SPLITS
from cnnviz.inputs import Drawing, Picture, prepare
from cnnviz.recipes.counting import DETECTOR, has_several_digits
from cnnviz.recipes.reading import find_in_picture
from tests.inputs import numbers, pages
from tests.inputs.digits import render
from tests.inputs.kinds import KINDS

Digits = list[tuple[Drawing, int]]
CLASSIFIER, FINDER = zoo.load("digits", "cpu"), zoo.load(DETECTOR, "cpu")


def report(name: str, results: Iterable[bool]) -> None:
    each = list(results)
    print(f"| {name} | {sum(each):,} of {len(each):,} |", flush=True)


def several(name: str, sources: Iterable[Drawing | Picture]) -> None:
    report(f"Called several: {name}", (has_several_digits(x, CLASSIFIER, FINDER) for x in sources))


def files(images: Iterable[Image.Image]) -> Iterator[Picture]:
    return (picture for picture, _ in as_files((image, 0) for image in images))


def some(digits: Digits, count: int, random: np.random.Generator) -> tuple[list[Drawing], list[int]]:
    chosen = [digits[index] for index in random.integers(len(digits), size=count)]
    return [drawing for drawing, _ in chosen], [label for _, label in chosen]


def single_digits(everyone: Digits, pictures: Path | None) -> None:
    random, drawings = np.random.default_rng(0), [drawing for drawing, _ in everyone]
    several("one pen digit, as strokes", drawings)
    unfinished = (Drawing(x.strokes[:count]) for x in drawings for count in range(1, len(x.strokes)))
    several("one pen digit, between its strokes", unfinished)
    several("one pen digit, as a broken line", (numbers.broken(x, random) for x in drawings[::5]))
    several(
        "one pen digit, as a file", files(render(x, random.uniform(1, 12), 90, (140, 140)) for x in drawings)
    )
    several("one MNIST test digit, as a file", files(map(Image.fromarray, mnist.load("test")[0].numpy())))
    if pictures:
        several("pictures", (opened(path.read_bytes()) for path in sorted(pictures.glob("[0-9]*"))))


def kinds(digits: Digits, count: int) -> None:
    random = np.random.default_rng(0)
    made = (make(x, random) for make in KINDS.values() for x in some(digits, count // 5, random)[0])
    several("one pen digit, in every kind of file", map(opened, made))


def whole_numbers(digits: Digits, count: int) -> None:
    random = np.random.default_rng(0)
    for gap, lengths in product((0.5, 0.1, 0, -0.1), ([2], [3, 4, 5, 6])):
        rows = [some(digits, random.choice(lengths), random)[0] for _ in range(4 * count)]
        drawn = [numbers.number(row, gap, random, random.uniform(-10, 10)) for row in rows]
        name = f"{' or '.join(map(str, lengths))} digits, gap {gap}"
        several(f"{name}, as strokes", drawn)
        several(f"{name}, as a file", files(render(x, random.uniform(2, 5), 220, (260, 200)) for x in drawn))
    for down, across in ((2, 1), (3, 1), (2, 2), (4, 5)):
        sheets = ([some(digits, across, random)[0] for _ in range(down)] for _ in range(count))
        several(f"{down} rows of {across}", files(numbers.rows_of(x, 0, random) for x in sheets))


def reads(page: Image.Image, labels: list[int]) -> bool:
    return find_in_picture(FINDER, Picture.from_array(np.asarray(page))).labels.tolist() == labels


def classified(page: Image.Image) -> int | None:
    picture = Picture.from_array(np.asarray(page))
    x = prepare(picture, CLASSIFIER.architecture.input)
    return (
        None
        if x is None
        else -1
        if has_several_digits(picture, CLASSIFIER, FINDER)
        else int(CLASSIFIER.trace(x).label)
    )


def tilted(digits: Digits, count: int) -> None:
    random = np.random.default_rng(0)
    for tilt, down in product((0, 4, 15), (1, 3)):
        sheets = [[some(digits, 5, random) for _ in range(down)] for _ in range(count)]
        made = (
            numbers.rows_of([x for x, _ in rows], tilt * random.choice([-1, 1]), random) for rows in sheets
        )
        truths = ([label for _, labels in rows for label in labels] for rows in sheets)
        report(f"Read exactly: {down} × 5 digits at ±{tilt}°", map(reads, made, truths))


def forms(digits: Digits, count: int) -> None:
    random = np.random.default_rng(0)
    for touching, photographed in product((False, True), repeat=2):
        name = ("photographed" if photographed else "scanned") + (", digits on the line" if touching else "")
        for length, spare in ((5, 2), (1, 0)):
            results = []
            for style in numbers.FORMS * (count // 2):
                drawings, labels = some(digits, length, random)
                page = numbers.form(drawings, style, random, spare, touching, photographed)
                results.append(reads(page, labels) if length > 1 else [classified(page)] == labels)
            report(f"Read exactly: {'a form' if length > 1 else 'one box, classified'}, {name}", results)


def streaks(digits: Digits, count: int) -> None:
    random = np.random.default_rng(0)
    for name, ink, number in (("ballpoint", pages.BALLPOINT, 1), ("pencil", pages.PENCIL, 3)):
        each = zip(*some(digits, count, random), strict=True)
        right = (classified(pages.photograph(x, random, ink, streaks=number)) == label for x, label in each)
        report(f"Classified: {name}, with {number} of the streaks", right)
    blank = (pages.photograph(None, random, streaks=1) for _ in range(count))
    report("No ink: a blank page with a streak", (classified(page) is None for page in blank))


def main() -> None:
    parts = {part.__name__: part for part in (kinds, whole_numbers, tilted, forms, streaks)}
    parser = argparse.ArgumentParser(description="Measure how pages are read.")
    parser.add_argument("parts", nargs="*", help=f"any of single_digits, {', '.join(parts)}")
    parser.add_argument("--pen-digits", type=Path, required=True, help="the pen digits, as .jsonl.gz")
    parser.add_argument("--pictures", type=Path, help="a folder of files with one digit each")
    parser.add_argument("--count", type=int, default=50)
    arguments = parser.parse_args()
    torch.set_num_threads(1)
    splits = {split: pen_digits.load(arguments.pen_digits, split) for split in SPLITS}
    print("| Measure | Count |\n|---|--:|")
    for name in arguments.parts or ["single_digits", *parts]:
        if name == "single_digits":
            single_digits([digit for split in splits.values() for digit in split], arguments.pictures)
        else:
            parts[name](splits["test"], arguments.count)


if __name__ == "__main__":
    main()
