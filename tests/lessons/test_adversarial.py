"""The adversarial lesson: its attack, what it claims of it, and its words when the attack fails."""

import itertools
import re
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import torch
import torch.nn.functional as F

from cnnviz.datasets import mnist, photos
from cnnviz.datasets.sample_drawings import DIGITS, PUZZLES
from cnnviz.errors import CnnvizError
from cnnviz.inputs import Drawing, Picture
from cnnviz.lessons.adversarial import aiming, flipping, parting
from cnnviz.lessons.adversarial.attack import (
    Aimed,
    Attempt,
    Contest,
    Victim,
    aim_at_each,
    attack,
    contest,
    lead,
    with_signs,
)
from cnnviz.lessons.adversarial.settings import STEP, USUAL_STEPS, AdversarialSettings, digit_of
from cnnviz.lessons.kit.settings import Own
from tests.lessons.shown import Shown


def sample(name):
    return digit_of(AdversarialSettings(sample=name))[0]


def says(answer, epsilon=0.0, sure=1.0):
    return Attempt(epsilon, None, None, sure * F.one_hot(torch.tensor(answer), 10))


def answers(shown):
    return [shown.named[f"{name}_reading"]["text"] for name in ("adversarial", "noisy")]


@pytest.fixture(scope="module")
def contests():
    """For 200 test digits, each with noise of its own."""
    digits = [Victim.of("digits", x[None] / 255, STEP) for x in mnist.load("test")[0][::50]]
    return [(digit, contest(digit, USUAL_STEPS, seed)) for seed, digit in enumerate(digits)]


def test_the_usual_epsilon_flips_nearly_every_digit_and_noise_few(contests):
    fooled, by_noise = np.mean([[x[-1].answer != x[0].answer for x in tried] for _, tried in contests], 0)
    assert fooled >= 0.95 and by_noise <= 0.15


def test_one_jump_often_fails(contests):
    def fails(digit, steps):
        return with_signs(digit, steps[1].signs, [steps[-1].epsilon])[0].answer == steps[0].answer

    assert np.mean([fails(digit, tried.adversarial) for digit, tried in contests]) > 0.3


def test_the_noise_is_as_large_as_the_attack_even_after_clipping(contests):
    changes = torch.stack(
        [torch.stack([x[-1].picture - x[0].picture for x in tried]) for _, tried in contests]
    )
    fooling, noisy = changes.abs().transpose(0, 1).flatten(1)
    assert float(fooling.max()) == pytest.approx(0.22, abs=0.002) == float(noisy.max())
    assert float(fooling.mean()) == pytest.approx(float(noisy.mean()), rel=0.08)


def test_the_first_step_has_the_signs_of_the_cross_entropys_gradient():
    digit = sample("7")
    x = digit.picture.clone().requires_grad_()
    F.cross_entropy(digit.network.forward(x[None])["scores"].double(), torch.tensor([7])).backward()
    [first] = next(itertools.islice(attack(digit), 1, None))
    assert (first.signs == x.grad.sign()).float().mean() > 0.995


def test_a_probability_that_rounds_to_1_still_has_a_gradient():
    scores = torch.tensor([200.0, 0.0, 0.0], requires_grad=True)
    lead(scores[None], torch.tensor([0])).backward()
    assert scores.softmax(0)[0] == 1 and scores.grad.tolist() == pytest.approx([1, -0.5, -0.5])


def test_attacks_on_several_threads_do_not_disturb_each_other():
    def last_picture(name):
        return contest(sample(name), 6, 0).adversarial[-1].picture

    with ThreadPoolExecutor(4) as threads:
        together = list(threads.map(last_picture, DIGITS))
    assert all(torch.equal(x, last_picture(name)) for name, x in zip(DIGITS, together, strict=True))
    assert all(weight.grad is None for weight in sample("7").network.weights.values())


@pytest.mark.parametrize(
    ("example", "digit"), [("A 7", "7"), ("A 4", "4"), ("A 6", "6"), ("A 1 gives way early", "1")]
)
def test_each_example_flips_where_its_words_say_and_its_noise_does_not(example, digit):
    shown = Shown("adversarial", example)
    assert answers(shown)[0] != digit == answers(shown)[1]
    first = float(re.search(r"first flips at ε = (0\.\d+)", shown.text)[1])
    before, after = (answers(Shown("adversarial", example, epsilon=x))[0] for x in (first - STEP, first))
    assert before == digit != after


def test_where_noise_flips_a_1_too_a_button_leads_to_where_only_the_gradient_does():
    def offers(shown):
        return [changes for x in shown.named["result"]["blocks"][1:] for _, changes in x["options"]]

    own = Own(drawing=Drawing([np.array([[0.5, 0.15], [0.5, 0.85]])]))
    both = Shown("adversarial", own=own)
    assert "1" not in answers(both)
    [changes] = offers(both)
    one = Shown("adversarial", own=own, **changes)
    assert answers(one)[0] != "1" == answers(one)[1] and not offers(one)


def test_no_epsilon_is_offered_where_noise_flips_it_as_soon():
    steps = [says(3), says(8, STEP)]
    assert flipping.way_out(Contest(steps, steps), 1) is None


def test_hundreds_of_pixels_move_but_not_nearly_all(contests):
    moved = [int((x.adversarial[-1].picture != x.adversarial[0].picture).sum()) for _, x in contests]
    assert min(moved) > 200 and max(moved) < 700


def test_the_player_raises_epsilon_and_ends_on_the_flip():
    pages = [Shown("adversarial", step=step) for step in Shown("adversarial").page["player"]["tour"]]
    assert [len(x.named["curves"]["series"][0]["points"]) for x in pages] == list(range(1, 13))
    assert answers(pages[0]) == ["7", "7"] and answers(pages[-1]) == answers(Shown("adversarial"))
    assert "flips" not in pages[1].named["outcome"]["text"]


@pytest.mark.parametrize("epsilon", [0, 0.22, 0.3])
def test_under_the_pen_only_the_pad_is_answered_and_alike(epsilon):
    drawing = PUZZLES["A barred 7"]
    moving, lifted = (
        Shown("adversarial", own=Own(drawing=drawing, moving=x), epsilon=epsilon) for x in (1, 0)
    )
    assert len(moving.page["sections"]) == 1
    assert (
        moving["adversarial"] == lifted["adversarial"] != Shown("adversarial", epsilon=epsilon)["adversarial"]
    )


def test_an_empty_pad_says_that_the_sample_is_shown():
    shown = Shown("adversarial", own=Own(drawing=Drawing([])))
    assert "The pad is empty" in shown.text and shown["digit"] == Shown("adversarial")["digit"]


def test_epsilon_goes_to_the_nearest_step_and_no_further_than_the_slider():
    assert (
        Shown("adversarial", epsilon=0.137)["adversarial"]
        == Shown("adversarial", epsilon=0.14)["adversarial"]
    )
    with pytest.raises(CnnvizError, match="epsilon"):
        Shown("adversarial", epsilon=5)


@pytest.mark.parametrize(
    ("fooling", "noisy", "words"),
    [
        (
            [3] * 16,
            [3] * 16,
            "still says **3**. This one holds out to the end. With random signs it says **3**",
        ),
        ([3] * 3, [3, 3, 8], "still says **3**. Raise ε. Here random signs change it, to **8**"),
        ([3, 3, 3, 5], [3] * 4, "still says **3**. The answer first flips at ε = 0.06"),
        ([3, 2, 5], [3, 3, 8], "into **5**. The answer first flips at ε = 0.02. Here even random signs"),
    ],
)
def test_the_words_follow_a_contest_that_goes_otherwise(fooling, noisy, words):
    tried = Contest(*([says(x, i * STEP) for i, x in enumerate(each)] for each in (fooling, noisy)))
    assert words in flipping.outcome(tried, 2)


def test_nudges_with_the_weights_signs_add_up():
    assert Shown("adversarial")["chosen"] == 1.3
    shown = Shown("adversarial", weights="3,-4,0", nudge=0.5)
    assert (shown["sizes"], shown["chosen"]) == (7, 3.5) and abs(shown["tossed"]) in (0.5, 3.5)
    assert "Over all 8 ways that the coins can fall, the sum moves by 2 on average" in shown.text


def test_the_pictures_start_equally_far_off_and_part_inside():
    shown = Shown("adversarial")
    fooling, noisy = (list(map(float, shown.named[f"{x}_bars"]["texts"])) for x in ("adversarial", "noisy"))
    digit, adversarial = np.array(shown["digit"]), np.array(shown["adversarial"])
    assert fooling[0] == pytest.approx(np.linalg.norm(adversarial - digit) / np.linalg.norm(digit), abs=0.015)
    assert fooling[0] == pytest.approx(noisy[0], rel=0.08) and fooling[-1] > 1.8 * noisy[-1]
    assert re.search(r"They part at \*\*relu[23]", shown.text)


def test_a_gap_that_closes_again_is_no_parting():
    assert parting.parts_at([1, 2, 1, 2, 2], [1] * 5) == "relu3"
    assert "does not end much further off" in parting.finding([1, 2, 2, 2, 1], [1] * 5)
    assert "the three pictures are the same" in Shown("adversarial", epsilon=0).text


def test_the_sample_can_be_made_any_digit():
    every = aim_at_each(sample("7"), aiming.MOST_STEPS["digits"])
    assert [x.attempt.answer for x in every] == list(range(10)) and every[7].steps == 0


def test_a_few_levels_of_255_make_the_cat_a_truck():
    cat = Victim.of("objects", photos.load("cat", 32), aiming.LEVEL)
    aimed = aim_at_each(cat, 16)[9]
    assert (255 * (aimed.attempt.picture - cat.picture)).abs().max().round() == aimed.steps <= 5
    readings = [cat.network.trace(4 * (x - 0.5)).label for x in (cat.picture, aimed.attempt.picture)]
    assert readings == ["cat", "truck"]
    assert f"at ε = {aimed.steps}/255, it says **truck**" in Shown("adversarial", photo="cat", target=9).text


@pytest.mark.parametrize(
    ("aimed", "words"),
    [
        (Aimed(20, says(8, 0.4), says(7)), "failed. After 20 steps, at ε = 0.40, it says **8** and not 2"),
        (Aimed(20, says(2, 0.4, 0.6), says(7)), "but only at 60.0%. One jump of that size would not do it"),
        (Aimed(3, says(2, 0.06), says(2)), "it says **2**. One jump of that size would do it too"),
        (Aimed(0, says(2), says(2)), "It already says **2**"),
    ],
)
def test_the_words_say_how_an_aimed_attack_went(aimed, words):
    assert words in aiming.outcome(sample("7"), 2, aimed)


def test_the_learners_own_photo_is_attacked_and_a_link_without_it_says_so():
    grey = Own(picture=Picture.from_array(np.full((5, 90, 3), 128, np.uint8)))
    own, missing = (Shown("adversarial", own=x, photo="own") for x in (grey, None))
    assert own.named["targets"] != missing.named["targets"] and "this is a sample" in missing.text
