"""What is chosen for data that comes with no choices."""

import pytest

from cnnviz.building.presets import PRESETS
from cnnviz.datasets import public
from cnnviz.training import defaults
from cnnviz.training.plan import Plan, outline

CIFAR = public.SOURCES["cifar10"].summary


def decided(data=CIFAR, **choices):
    return outline(Plan(data="", **choices), data, None)


@pytest.mark.parametrize(
    ("changes", "preset", "optimizer"),
    [
        ({}, "many-photos", "muon"),
        ({"shape": (3, 128, 128)}, "many-photos", "muon"),
        ({"sizes": (900, 100, 100)}, "photos", "adam"),
        ({"shape": (3, 4, 4)}, "photos", "adam"),
        ({"shape": (1, 28, 28)}, "quick", "adam"),
    ],
)
def test_many_photos_get_a_wider_network_and_muon(changes, preset, optimizer):
    data = CIFAR.model_copy(update=changes)
    assert defaults.design_for(data) == PRESETS[preset].design
    assert decided(data).settings.optimizer == optimizer


def test_the_learning_rate_follows_the_optimizer_that_was_chosen():
    rates = {x: decided(settings={"optimizer": x}).settings.rate for x in ("muon", "adam", "sgd")}
    assert rates == {"muon": 0.01, "adam": 0.04, "sgd": 0.2}
    assert decided(settings={"optimizer": "muon"}).settings == decided().settings
