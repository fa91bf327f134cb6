"""The section that shows a real run, layer by layer and step by step."""

from cnnviz.lessons.batch_norm import experiment
from cnnviz.lessons.batch_norm.experiment import LAYERS, LIMIT, NAMES, RATES, STOPS
from cnnviz.lessons.batch_norm.findings import findings, has_revived, state_of
from cnnviz.lessons.batch_norm.settings import BatchNormSettings
from cnnviz.lessons.kit.block_types import Block
from cnnviz.lessons.kit.blocks import column, row
from cnnviz.lessons.kit.caching import cached
from cnnviz.lessons.kit.controls import choice, counter
from cnnviz.lessons.kit.depth import by_layer, decades, scrubber
from cnnviz.lessons.kit.experiment import Result, read_result, retrain_button
from cnnviz.lessons.kit.lesson import Section
from cnnviz.lessons.kit.paired import Pair, accuracies, place_of, read_pair, steps_of
from cnnviz.lessons.kit.pictures import picture

LABELS = {"without": "Without batch norm", "with": "With batch norm"}


def pair_in(result: Result, rate: str) -> Pair:
    experiment.saved_tiles(result.folder, rate, 0)
    return read_pair(result.facts["runs"][rate], NAMES, LAYERS, STOPS)


def run_on_show(s: BatchNormSettings) -> Result:
    return read_result(s, "batch-norm", lambda result: pair_in(result, s.rate))


@cached
def section(s: BatchNormSettings, result: Result) -> Section:
    pair = pair_in(result, s.rate)
    place, steps = place_of(s.after, pair), steps_of(pair)
    tiles = experiment.saved_tiles(result.folder, s.rate, place)
    powers = decades(size for points in pair.values() for point in points for size in point.sizes)

    def layers(colour: int, name: str) -> Block:
        spreads = pair[name][place].sizes
        return by_layer(
            f"{LABELS[name]}: {'revived, ' * has_revived(pair[name][: place + 1])}{state_of(spreads)}",
            [f"layer {n + 1}" for n in range(LAYERS)],
            [("Spread", colour, spreads)],
            powers,
            f"spreads_{name}",
            axis=f"One digit's maps (in layer {LAYERS}, neurons)",
            height=140,
            tiles=[picture("", maps[None], "", "activation", LIMIT, side=90) for maps in tiles[colour]],
        )

    describes = f"{len(RATES)} rates, seed {result.facts.get('seed')}"
    return Section(
        "Train with and without it",
        [
            "One network is trained twice, from the same first weights. Each dot is a layer's spread from "
            "picture to picture, on a **log axis** of powers of 10.",
            "A **dead** layer gives every picture the same: zeros, or blue made by biases alone. No gradient "
            "gets back through a ReLU at 0, so it seldom recovers.",
            findings(pair, s.rate),
            "With batch norm the dots start near 0.5, not 1, as they are measured after ReLU. They then grow "
            "only with γ and β, not with the weights. Why batch norm helps is still debated. "
            "[Train](train)'s usual design has it.",
        ],
        [
            row(*(layers(*each) for each in enumerate(NAMES)), top=True),
            scrubber("after", "After step", steps, steps[place]),
            row(
                accuracies(pair, LABELS, STOPS[-1], steps[place], height=110),
                column(choice(s, "rate", "Learning rate", {x: x for x in RATES}), counter(s, "seed", "Seed")),
            ),
            retrain_button(result, s, describes, stopped=steps[-1] < STOPS[-1]),
        ],
        clicks=[*({"after": step} for step in (0, 1, 10)), {"rate": RATES[0]}],
    )
