"""Trying answers on labelled pictures, and keeping those with the lowest loss.

There are far too many combinations to run each on every picture. So they race: all run on a few pictures,
and only the better ones go on to more.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import islice, product

import torch
import torch.nn.functional as F
from scipy.optimize import linear_sum_assignment
from torch import Tensor

from cnnviz.errors import CnnvizError
from cnnviz.importers.labelled import TrialData
from cnnviz.importers.questions import ABOUT_HANDWRITING, ABOUT_LAYERS, ABOUT_PHOTOS, Answers, spec_with
from cnnviz.inputs.preparation import pixels_of
from cnnviz.interpret.data import batch_size
from cnnviz.network import InputSpec, Network
from cnnviz.work import Work, between

Option = tuple[float, Answers]
"""How unusual some answers are, in the units of the summed loss. It settles what the pictures do not."""

FIRST_PICTURES, FEWEST_FINAL_PICTURES = 8, 48
# Work is counted in multiplications. A core does about 5 × 10¹⁰ a second.
FINALIST_WORK, HEAT_WORK, MOST_HEATS = 15 * 10**10, 10**11, 6
SETTING_UP_WORK = 10**8
PIXELS_KEPT = 10**7
GOOD = 0.9  # once some answers read this share, it is enough to change them one or two at a time
FACTORS, FACTOR_COST = torch.logspace(-1.5, 1.5, 13, base=2), 0.2
USUAL_LEAD = 40  # of a trained model's best score over its second, at most
WORST_LOSS = 5  # early in a race, one confident mistake counts for no more than this

# This many options of each are tried in every combination. The rest cannot hide a good one.
FIRST = {"shape": 24, "activation": 3, "scaling": 12} | dict.fromkeys(
    ("pooling", "preparation", "inverted", "transposed", "crop", "bgr"), 2
)
TOGETHER = [
    ("shape", "border"),
    ("activation",),
    ("dense_activation",),
    ("pooling", "order"),
    ("dense_order",),
    ("preparation", "inverted", "transposed"),
    ("scaling", "bgr"),
    ("crop",),
    ("resampling",),
]


@dataclass(eq=False)
class Runner:
    """One set of answers, and its scores for the pictures so far."""

    options: dict[str, Option]
    network: Network
    spec: InputSpec
    scores: Tensor = field(default_factory=lambda: torch.empty(0))

    @property
    def answers(self) -> Answers:
        return _merged(self.options)

    @property
    def unusual(self) -> float:
        return sum(cost for cost, _ in self.options.values())

    @property
    def handicap(self) -> float:
        """GELU can suit a ReLU network a little better, so rarer layers must win clearly."""
        costs = (
            cost for name, (cost, _) in self.options.items() if name not in ("scaling", "pooling", "crop")
        )
        return 1 + 0.025 * sum(max(cost, 0) for cost in costs)

    @property
    def work(self) -> int:
        """For one picture. Writing a value out costs far more than a multiplication."""
        return self.network.architecture.cost


def _merged(options: dict[str, Option]) -> Answers:
    return {name: answer for _, answers in options.values() for name, answer in answers.items()}


class Trial:
    def __init__(
        self,
        data: TrialData,
        build: Callable[[Answers], tuple[Network, InputSpec]],
        orders: Sequence[Tensor],
        any_order: bool,
    ) -> None:
        """An order gives the model's number for each of the data's classes. `any_order` allows others too."""
        self.data, self.build, self.orders, self.any_order = data, build, orders, any_order
        self._built: dict[tuple[str | None, ...], tuple[Network, InputSpec]] = {}
        self._runners: dict[tuple[int, InputSpec], Runner] = {}
        self._pixels: dict[InputSpec, list[Tensor]] = {}

    def best(self, options: dict[str, list[Option]], is_long_shot: bool = False) -> Work[Runner | None]:
        """Of each question's options, the best. A long shot is given up unless something shows promise."""
        best: Runner | None = None
        start = {name: some[0] for name, some in options.items()}
        likely = {name: some[: FIRST.get(name)] for name, some in options.items()}
        promising, most = 1 / len(self.data.classes) + 0.25, MOST_HEATS // (1 + is_long_shot)
        hopeless = promising if is_long_shot else 0
        for number, heat in enumerate(islice(self._heats(start, likely, [*FIRST], HEAT_WORK), most)):
            before, shares = best, (number / most / 2, (number + 1) / most / 2)
            best = yield from between(*shares, self._race([*filter(None, [best]), *heat], hopeless))
            if self.accuracy(best) >= (promising if best is before and not is_long_shot else GOOD):
                break
        if best is None or self.accuracy(best) < hopeless:
            return best
        for sweep in range(2):
            before = best
            for number, names in enumerate(TOGETHER, sweep * len(TOGETHER)):
                rivals = next(self._heats(best.options, options, names, 4 * HEAT_WORK), [])
                shares = 0.5 + number / len(TOGETHER) / 4, 0.5 + (number + 1) / len(TOGETHER) / 4
                best = yield from between(*shares, self._race([best, *rivals], 0))
            if best is before:
                break
        return best

    def _heats(
        self, start: dict[str, Option], options: dict[str, list[Option]], names: Sequence[str], work: int
    ) -> Iterator[list[Runner]]:
        """Each combination of these questions' options, the likeliest first, in lots of this much work."""
        names = [name for name in names if name in options]
        combinations = sorted(product(*(options[x] for x in names)), key=lambda each: sum(x[0] for x in each))
        heat, spent = list[Runner](), 0
        for each in combinations:
            if runner := self._runner(start | dict(zip(names, each, strict=True))):
                heat.append(runner)
                spent += SETTING_UP_WORK + FIRST_PICTURES * runner.work
            if spent > work:
                yield heat
                heat, spent = [], 0
        yield from filter(None, [heat])

    def _runner(self, options: dict[str, Option]) -> Runner | None:
        """None for answers that do not go together. Those that mean the same share a runner."""
        answers = _merged(options)
        layers = tuple(answers.get(name) for name in (*ABOUT_LAYERS, "size"))
        try:
            if layers not in self._built:
                network, spec = self.build(answers)
                same = (x for x in self._built.values() if x[1] == spec and x[0].layers == network.layers)
                self._built[layers] = next(same, (network, spec))
            network, spec = self._built[layers]
            others = ABOUT_HANDWRITING if answers.get("preparation") == "photo" else ABOUT_PHOTOS
            spec = spec_with(spec, {name: x for name, x in answers.items() if name not in others})
        except CnnvizError:
            return None
        fresh = Runner(options, network, spec)
        runner = self._runners.setdefault((id(network), spec), fresh)
        if fresh.unusual < runner.unusual:
            runner.options = options
        return runner

    def _race(self, runners: list[Runner], hopeless: float) -> Work[Runner]:
        runners, count = list(dict.fromkeys(runners)), FIRST_PICTURES
        while True:
            affordable = max(FINALIST_WORK // max(x.work for x in runners), FEWEST_FINAL_PICTURES)
            count = min(count, most := min(affordable, len(self.data.labels)))
            for runner in runners:
                for _ in self._run(runner, count):
                    yield count / most / 2
            losses = {x: self._losses(x, count) * x.handicap for x in runners}
            if count == most:
                return min(runners, key=lambda x: float(losses[x].sum()) + x.unusual)
            runners = _survivors(losses)
            if not (hopeful := [x for x in runners if self.accuracy(x) >= hopeless]):
                return runners[0]
            runners = hopeful
            count *= 3

    def _run(self, runner: Runner, count: int) -> Iterator[None]:
        network, name = runner.network, runner.network.architecture.scores
        while (done := len(runner.scores)) < count:
            pixels = self.pixels(runner.spec, done, min(done + max(2 * batch_size(network), 2), count))
            with torch.no_grad():
                scores = network.forward(runner.spec.from_pixels(pixels), until=name)[name]
            runner.scores = torch.cat([runner.scores, scores.nan_to_num(0, 1e6, -1e6)])
            yield

    def pixels(self, spec: InputSpec, start: int, stop: int) -> Tensor:
        """These pictures at the input's size. The scaling comes later, so many runners share them."""
        plain = replace(spec, mean=(0.0,), std=(1.0,), transposed=False, bgr=False)
        if spec.preparation == "handwriting":
            plain = replace(plain, inverted=False)
        made = self._pixels[plain] = self._pixels.pop(plain, [])
        for picture in self.data.pictures[len(made) : stop]:
            pixels = pixels_of(picture, plain)
            made.append(torch.zeros(plain.picture_shape) if pixels is None else pixels)
        while (
            sum(len(x) * math.prod(key.shape) for key, x in self._pixels.items()) > PIXELS_KEPT
            and len(self._pixels) > 1
        ):
            del self._pixels[next(iter(self._pixels))]  # the one used longest ago
        return torch.stack(made[start:stop])

    def order(self, runner: Runner, count: int | None = None) -> Tensor:
        """The model's number for each of the data's classes."""
        if len(self.orders) == 1 and not self.any_order:
            return self.orders[0]
        losses, labels = -runner.scores[:count].log_softmax(1), self.data.labels[: len(runner.scores)][:count]
        classes = len(self.data.classes)
        table = torch.zeros(classes, losses.shape[1]).index_add(0, labels, losses.clamp(max=WORST_LOSS))
        choices = [(0.0, order) for order in self.orders]
        if self.any_order:  # one of the n! orders is bound to fit a few pictures, so it has more to prove
            choices.append((math.lgamma(classes + 1) + 3, torch.tensor(linear_sum_assignment(table)[1])))
        return min(choices, key=lambda x: x[0] + float(table[torch.arange(classes), x[1]].sum()))[1]

    def labels(self, runner: Runner, count: int | None = None) -> Tensor:
        return self.order(runner, count)[self.data.labels[: len(runner.scores)][:count]]

    def _losses(self, runner: Runner, count: int) -> Tensor:
        """Larger pixels make a hesitant model surer, and no better. So its scores may be scaled a little."""
        scores, labels = runner.scores[:count] * FACTORS[:, None, None], self.labels(runner, count)
        losses = F.cross_entropy(scores.mT, labels.expand(len(FACTORS), -1), reduction="none")
        losses *= 1 + FACTOR_COST * FACTORS.log().square()[:, None]
        # With no mistakes, pixels 255 times too large would have no loss at all. But no model is that sure.
        first, second = runner.scores[:count].topk(2).values.T
        too_sure = ((first - second).median() / USUAL_LEAD).clamp(min=1).log()
        return losses[losses.sum(1).argmin()] + 0.1 * float(too_sure) ** 2

    def close_calls(self, best: Runner) -> set[str]:
        """The questions to which another answer did about as well."""
        close = set()
        for rival in self._runners.values():
            if (count := min(len(rival.scores), len(best.scores))) >= min(
                FEWEST_FINAL_PICTURES, len(best.scores)
            ):
                theirs, ours = (float(self._losses(x, count).sum()) for x in (rival, best))
                margin = 0.4 * ours if rival.unusual < best.unusual else min(0.05 * ours, 0.01 * count)
                if theirs <= ours + 1.5 + margin:
                    close |= {name for name, answer in rival.answers.items() if best.answers[name] != answer}
        return close

    def accuracy(self, runner: Runner) -> float:
        return int((runner.scores.argmax(1) == self.labels(runner)).sum()) / len(runner.scores)


def _survivors(losses: dict[Runner, Tensor]) -> list[Runner]:
    """The best third, without those that are plainly behind the leader."""
    capped = {runner: x.clamp(max=WORST_LOSS) for runner, x in losses.items()}
    ranked = sorted(capped, key=lambda runner: float(capped[runner].sum()) + runner.unusual / 4)
    gaps = {runner: capped[runner] - capped[ranked[0]] for runner in ranked[: max(len(ranked) // 3, 8)]}
    return [x for x, gap in gaps.items() if gap.sum() <= WORST_LOSS + 3 * gap.std() * len(gap) ** 0.5]
