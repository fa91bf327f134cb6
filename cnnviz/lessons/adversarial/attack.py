"""Changing a picture, by no more than ε at any pixel, so that a network misreads it.

The first step is the fast gradient sign method (Goodfellow, Shlens and Szegedy, 2014). One such jump often
fails on `digits`, because the gradient changes as the picture does. So ε grows in small steps, and each adds
a fresh gradient to those before it. The picture is always the original plus ε times the signs of that sum.
"""

from collections.abc import Iterable, Iterator
from itertools import count, islice, tee
from operator import itemgetter
from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor

from cnnviz.interpret.channels import gradient
from cnnviz.lessons.kit.caching import cached
from cnnviz.lessons.kit.onward import in_bytes
from cnnviz.lessons.kit.scenes import model
from cnnviz.network import Network

SURE = 0.9  # an attack with a target stops at this probability


class Victim(NamedTuple):
    """A bundled network and a picture."""

    name: str
    picture: Tensor
    step: float  # by how much ε grows

    @classmethod
    def of(cls, name: str, picture: Tensor, step: float) -> "Victim":
        return cls(name, in_bytes(picture).contiguous(), step)

    @property
    def network(self) -> Network:
        return model(self.name)


class Attempt(NamedTuple):
    epsilon: float
    signs: Tensor
    picture: Tensor
    probabilities: Tensor

    @property
    def answer(self) -> int:
        return int(self.probabilities.argmax())


def nudged(picture: Tensor, epsilon: float | Tensor, signs: Tensor) -> Tensor:
    """Kept between black and white, and in whole levels, so that it is a picture that a file can hold."""
    return in_bytes((picture + epsilon * signs).clamp(0, 1))


def scores_of(network: Network, pictures: Tensor) -> Tensor:
    last = network.architecture.scores
    return network.forward(network.architecture.input.normalize(pictures), until=last)[last]


def lead(scores: Tensor, labels: Tensor) -> Tensor:
    """ln(p / (1 − p)) for one class a row. From the scores it is exact, even where p itself rounds to 1."""
    own = F.one_hot(labels, scores.shape[1]).bool()
    return scores[own] - scores[~own].view(len(scores), -1).logsumexp(1)


def attack(victim: Victim, targets: Tensor | None = None) -> Iterator[list[Attempt]]:
    """From ε = 0 upwards: towards each target, in one batch, or else away from the network's own answer."""
    network, original = victim.network, victim.picture
    labels, total = targets, torch.zeros(1 if targets is None else len(targets), *original.shape)
    for steps in count():
        epsilon, signs = steps * victim.step, total.sign()
        pictures = nudged(original, epsilon, signs).requires_grad_()
        scores = scores_of(network, pictures)
        readings = scores.detach().softmax(1)
        yield [Attempt(epsilon, *each) for each in zip(signs, pictures.detach(), readings, strict=True)]
        labels = readings.argmax(1) if labels is None else labels
        pull = gradient(network, lead(scores, labels).sum(), pictures)
        total = total - pull if targets is None else total + pull


def with_signs(victim: Victim, signs: Tensor, epsilons: list[float]) -> list[Attempt]:
    """The same signs at each ε."""
    pictures = nudged(victim.picture, torch.tensor(epsilons).view(-1, 1, 1, 1), signs)
    readings = scores_of(victim.network, pictures).softmax(1)
    return [Attempt(e, signs, x, p) for e, x, p in zip(epsilons, pictures, readings, strict=True)]


def random_signs(shape: tuple[int, ...], seed: int) -> Tensor:
    return 2.0 * torch.randint(2, shape, generator=torch.Generator().manual_seed(seed)) - 1


class Contest(NamedTuple):
    """The gradient's signs against random ones, at each step of ε from 0."""

    adversarial: list[Attempt]
    noisy: list[Attempt]


def contest(victim: Victim, steps: int, seed: int) -> Contest:
    adversarial = [attempt for [attempt] in islice(attack(victim), steps + 1)]
    signs = random_signs(victim.network.input_shape, seed)
    return Contest(adversarial, with_signs(victim, signs, [x.epsilon for x in adversarial]))


class Aimed(NamedTuple):
    steps: int
    attempt: Attempt
    in_one_step: Attempt  # the same ε, with the first gradient's signs


def aim(victim: Victim, target: int, attempts: Iterable[Attempt]) -> Aimed:
    """It takes no step for the class that the network already gives."""
    tried = []
    for attempt in attempts:
        tried.append(attempt)
        if attempt.probabilities[target] >= SURE or tried[0].answer == target:
            break
    first_signs = tried[:2][-1].signs
    # Copies, so that the whole batch is not kept.
    attempt = attempt._replace(signs=attempt.signs.clone(), picture=attempt.picture.clone())
    return Aimed(len(tried) - 1, attempt, with_signs(victim, first_signs, [attempt.epsilon])[0])


@cached
def aim_at_each(victim: Victim, most_steps: int) -> list[Aimed]:
    classes = len(victim.network.classes)
    batches = tee(islice(attack(victim, torch.arange(classes)), most_steps + 1), classes)
    return [aim(victim, target, map(itemgetter(target), own)) for target, own in enumerate(batches)]
