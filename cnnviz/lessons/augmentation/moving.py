"""Both trained networks read the learner's digit, at every place near the middle."""

import torch
from torch import Tensor

from cnnviz.datasets.own import DRAWINGS
from cnnviz.interpret.distortion import Distortion, distorted
from cnnviz.lessons.augmentation.comparison import is_finished
from cnnviz.lessons.augmentation.experiment import COMPARED
from cnnviz.lessons.augmentation.settings import MIDDLE, SIDE, AugmentationSettings
from cnnviz.lessons.kit.block_types import Block
from cnnviz.lessons.kit.blocks import column, matrix, readout, row, text
from cnnviz.lessons.kit.caching import cached
from cnnviz.lessons.kit.experiment import Result, saved_network
from cnnviz.lessons.kit.lesson import Section
from cnnviz.lessons.kit.maths import percent
from cnnviz.lessons.kit.pictures import picture
from cnnviz.lessons.kit.scenes import model
from cnnviz.network import Network
from cnnviz.training import outputs

REACH = 4  # pixels. Any further, and a digit would leave the picture
SHIFTS = range(-REACH, REACH + 1)
TITLE = "Move your digit"


def networks_of(result: Result) -> list[Network]:
    return [saved_network(result.folder, name) for name in COMPARED]


def shift_of(s: AugmentationSettings) -> tuple[int, int]:
    """Down and right."""
    down, right = (min(max(at - MIDDLE, -REACH), REACH) for at in (s.row, s.column))
    return down, right


@cached
def readings(network: Network, digit: Tensor) -> Tensor:
    """Its probabilities for each shift down and each shift right."""
    lowered = torch.cat([distorted(digit, DRAWINGS, Distortion(down=down)) for down in SHIFTS])
    moved = torch.stack([distorted(lowered, DRAWINGS, Distortion(right=right)) for right in SHIFTS], 1)
    return outputs(network, moved.view(-1, 1, SIDE, SIDE)).view(len(SHIFTS), len(SHIFTS), -1)


def answer(name: str, probabilities: Tensor, label: int) -> Block:
    read, sure = int(probabilities.argmax()), f"{percent(float(probabilities.max()))} sure"
    return readout(name.capitalize(), read, name, large=True, under=sure, alarming=read != label, width=96)


def island(name: str, probabilities: Tensor, label: int, cell: tuple[int, int]) -> Block:
    """Each cell is coloured by the label's probability, and holds the answer."""
    answers = probabilities.argmax(-1).flatten().tolist()
    title, window = (
        f"It says {label} at {answers.count(label)} of {len(answers)} places",
        [(at, 1, 1) for at in cell],
    )
    places = matrix(title, probabilities[..., label], f"{name}_map", limit=1, cell=31, window=window)
    return column({**places, "texts": list(map(str, answers))}, title=f"{name.capitalize()} augmentation")


def verdict(without: int, augmented: int) -> str:
    if augmented > without:
        return f"Augmentation gains {augmented} − {without} = **{augmented - without}** of these places."
    if augmented < without:
        return f"Augmentation loses {without} − {augmented} = **{without - augmented}** of these places."
    return "For this drawing, augmentation gains no places."


@cached
def moving(s: AugmentationSettings, digit: Tensor | None, result: Result) -> Section:
    words = [
        "Those two networks now read the digit from the pad. Drag it, and see which of them is fooled.",
        f"Each map has a cell for every shift, up to {REACH} pixels each way. It holds the network's answer "
        "with the digit there.",
    ]
    if digit is None:
        return Section(TITLE, words, [text("The pad is empty. Draw a digit on it.", centred=True)])
    label, (down, right) = int(model("digits").trace(digit).output.argmax()), shift_of(s)
    maps = {name: readings(x, digit) for name, x in zip(COMPARED, networks_of(result), strict=True)}
    ways = [(down, "down", "up"), (right, "right", "left")]
    moves = " and ".join(f"{abs(by)} {on if by > 0 else back}" for by, on, back in ways if by)
    moved = picture(
        f"Moved {moves}" if moves else "In the middle. Drag it",
        distorted(digit, DRAWINGS, Distortion(right, down)),
        "",
        "ink",
        side=196,
        point=("row", "column"),
        at=(MIDDLE + down, MIDDLE + right),
        carried=True,
    )
    cell = (down + REACH, right + REACH)
    answers = row(*(answer(name, x[cell], label) for name, x in maps.items()), tight=True)
    return Section(
        TITLE,
        [
            *words,
            f"Explore's well-trained network reads the drawing as **{label}**. The more probability these "
            f"two give to {label}, the more a cell stands out.",
            verdict(*(int((x.argmax(-1) == label).sum()) for x in maps.values()))
            if is_finished(result.facts)
            else "They have not finished training, so it is too soon to judge.",
        ],
        [row(column(moved, answers), *(island(name, x, label, cell) for name, x in maps.items()))],
        clicks=[
            {"column": MIDDLE + 2},
            {"column": MIDDLE + REACH},
            {"row": MIDDLE - 3, "column": MIDDLE - 3},
        ],
    )
