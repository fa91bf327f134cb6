"""The sections that show a real run: each block's gradient, and then a block taken out."""

from typing import NamedTuple

from torch import Tensor

from cnnviz.datasets.sample_drawings import DIGITS
from cnnviz.inputs import prepare
from cnnviz.lessons.kit.block_types import Block
from cnnviz.lessons.kit.blocks import column, readout, row, text
from cnnviz.lessons.kit.caching import cached
from cnnviz.lessons.kit.controls import counter, pad
from cnnviz.lessons.kit.depth import Link, by_layer, chain, decades, scrubber
from cnnviz.lessons.kit.experiment import Result, read_result, retrain_button, saved_network
from cnnviz.lessons.kit.lesson import Section
from cnnviz.lessons.kit.maths import fixed, percent
from cnnviz.lessons.kit.paired import Pair, accuracies, place_of, read_pair, steps_of
from cnnviz.lessons.residual import findings
from cnnviz.lessons.residual.experiment import BLOCKS, LABELS, NUMBERS, STOPS, without
from cnnviz.lessons.residual.findings import Trained
from cnnviz.lessons.residual.settings import ResidualSettings
from cnnviz.network import Network

SAMPLE = DIGITS["3"]


class Run(NamedTuple):
    pair: Pair
    trained: dict[str, Trained]  # empty until the run has ended, and if it diverged


def _run(result: Result) -> Run:
    pair = read_pair(result.facts["runs"], LABELS, BLOCKS, STOPS)
    trained = {}
    for name in LABELS if result.facts.get("taken_out") else ():
        *each, bare = map(float, result.facts["taken_out"][name])
        if len(each) != BLOCKS or not all(0 <= x <= 1 for x in (*each, bare)):
            raise ValueError("not an accuracy for each block")
        trained[name] = Trained(saved_network(result.folder, name), pair[name][-1].accuracy, each, bare)
    return Run(pair, trained)


def run_on_show(s: ResidualSettings) -> Result:
    return read_result(s, "residual", _run)


@cached
def training(s: ResidualSettings, result: Result) -> Section:
    pair = _run(result).pair
    place, steps = place_of(s.after, pair), steps_of(pair)
    now = {name: points[place] for name, points in pair.items()}
    return Section(
        "Train with and without skips",
        [
            f"Two networks of {BLOCKS} blocks get the same first weights and digits. Only the skips differ.",
            findings.of_gradients(now),
            "The plain one starts with a vanishing gradient because the first weights, PyTorch's usual ones, "
            "are small. Well-scaled ones also help. With skips, less depends on getting that right.",
            findings.of_training(pair),
            "Both use **Adam**, a rule that enlarges the steps where gradients are small. Real ResNets also "
            "have [batch norm](batch-norm).",
        ],
        [
            by_layer(
                f"The size of the gradient of each block's filters, at step {steps[place]:,}",
                list(map(str, NUMBERS)),
                [(LABELS[name], i, point.sizes) for i, (name, point) in enumerate(now.items())],
                decades(size for points in pair.values() for point in points for size in point.sizes),
                "measured",
                axis="Block",
                height=170,
            ),
            scrubber("after", "At step", steps, steps[place]),
            row(accuracies(pair, LABELS, STOPS[-1], steps[place], height=120), counter(s, "seed", "Seed")),
            retrain_button(result, s, f"seed {result.facts.get('seed')}", stopped=steps[-1] < STOPS[-1]),
        ],
        clicks=[{"after": step} for step in (50, 300, STOPS[-1])],
    )


def answer_of(network: Network, x: Tensor | None) -> tuple[str, str]:
    """The digit and its probability. An empty pad gets neither, and nor do scores that overflow."""
    trace = None if x is None else network.trace(x)
    if trace is None or not trace.output.isfinite().all():
        return "?", "\N{NO-BREAK SPACE}"
    return trace.label, percent(float(trace.output.max()))


@cached
def taking_out(s: ResidualSettings, result: Result) -> Section:
    run = _run(result)
    trained = run.trained or _run(run_on_show(ResidualSettings())).trained
    drawing, surface = pad(s, SAMPLE, side=250)
    x = prepare(drawing, trained["plain"].network.architecture.input)
    whole = {name: answer_of(one.network, x) for name, one in trained.items()}
    now = (
        {name: answer_of(without(one.network, s.out), x) for name, one in trained.items()} if s.out else whole
    )

    def network(colour: int, name: str) -> Block:
        one, (label, confidence) = trained[name], now[name]
        links: list[Link] = [
            {
                "label": str(n),
                "sets": {"out": None if n == s.out else n},
                "out": n == s.out,
                "share": accuracy,
                "text": fixed(100 * accuracy, 0),
            }
            for n, accuracy in zip(NUMBERS, one.without_each, strict=True)
        ]
        caption = "% of digits right without that block"
        changed = label != whole[name][0]
        answer = readout(
            "says", label, f"{name}_says", large=True, under=confidence, alarming=changed, width=64
        )
        return row(chain(LABELS[name], links, name == "residual", colour, caption, name), answer, tight=True)

    labels = [{name: label for name, (label, _) in each.items()} for each in (whole, now)]
    outcome = "Draw a digit." if x is None else findings.of_answers(s.out, *labels)
    return Section(
        "Take a block out",
        [
            "Draw a digit, and press any block to take it out of both trained networks. Its input goes "
            "straight on to the next block, and nothing is trained again.",
            *findings.of_taking_out(trained),
            *([] if run.trained else ["Your run has no trained pair, so these are the stored networks."]),
        ],
        [
            row(surface, column(*(network(*each) for each in enumerate(LABELS)), name="chains")),
            text(outcome, name="outcome", centred=True),
        ],
        clicks=[{"out": n} for n in (2, 5, 9)],
    )
