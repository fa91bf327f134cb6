"""Every step shows something new, and a clicker's tour ends on the result."""

import pytest

from cnnviz.lessons import COURSE
from tests.lessons.shown import Shown

EXAMPLES = [(path, example) for path, lesson in COURSE.items() for example in lesson.examples]
UNSEEN = ("focus", "values", "name", "stepsACell")


def look(tree):
    """What can be seen of some blocks, without the ring that `focus` draws."""
    if isinstance(tree, list | tuple):
        return [look(branch) for branch in tree]
    if not isinstance(tree, dict):
        return tree
    seen = {key: look(x) for key, x in tree.items() if key not in UNSEEN and x}
    if seen.get("filled") == len(tree.get("values", ())):
        del seen["filled"]
    return seen


def focused(shown):
    return [block for block in shown.blocks if block.get("focus")]


def last_of_tour(path, example=None, **settings):
    return Shown(path, example, **settings, step=Shown(path, example, **settings).page["player"]["tour"][-1])


@pytest.mark.parametrize(("path", "example"), EXAMPLES)
def test_each_step_changes_the_first_screen_and_marks_the_change(path, example):
    resting = Shown(path, example, step=None)
    steps, tour = (resting.page["player"][key] for key in ("steps", "tour"))
    assert not focused(resting)
    assert len(tour) <= 16 and tour == sorted(set(tour)) and set(tour) <= set(range(steps))
    assert bool(tour) == bool(steps)
    pages = {step: Shown(path, example, step=step) for step in {*tour, *range(min(steps, 48))}}
    for route in (tour, range(min(steps, 48))):
        before = resting
        for step in route:
            now = pages[step]
            screens = [look(shown.page["sections"][0]) for shown in (now, before, resting)]
            assert screens[0] not in screens[1:], step
            assert focused(now), step
            if route is tour and before is not resting:
                assert look(focused(now)) != look(focused(before)), step
            before = now


def test_tours_end_on_the_result():
    assert any(block.get("text", "").startswith("output =") for block in focused(last_of_tour("neuron")))
    assert last_of_tour("backpropagation").named["new_loss"]["focus"]
    for settings in ({}, {"size": 12, "window": 3, "padding": 1}):
        assert [block["type"] for block in focused(last_of_tour("stride-and-padding", **settings))] == [
            "problem"
        ]
    assert last_of_tour("convolution").named["output"]["filled"] == 16
    votes = last_of_tour("ensembles").named["votes"]
    assert votes["rows"][votes["chosen"]][0] == "Ensemble" and all(row[3] for row in votes["rows"])


def test_members_vote_one_at_a_time():
    rows = Shown("ensembles", step=1).named["votes"]["rows"]
    assert [bool(row[3]) for row in rows] == [True, True, False, False, False, False]


def test_the_sliding_window_visits_each_digit():
    pages = [Shown("sliding-windows", step=step) for step in Shown("sliding-windows").page["player"]["tour"]]
    answers = [block["labels"][0] for page in pages for block in page.blocks if block["type"] == "bars"]
    assert answers[0] == "background" and sorted(answers[-4:]) == sorted("2027")
