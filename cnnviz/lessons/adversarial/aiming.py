"""The last section: any answer at all, from a digit or from a photo."""

from cnnviz.datasets import photos
from cnnviz.lessons.adversarial.attack import SURE, Aimed, Victim, aim_at_each
from cnnviz.lessons.adversarial.figures import original_shown, picture_sum, reading, shown, signs_shown
from cnnviz.lessons.adversarial.settings import AdversarialSettings
from cnnviz.lessons.kit.blocks import column, row, text
from cnnviz.lessons.kit.caching import cached
from cnnviz.lessons.kit.controls import chosen_photo, photo_control
from cnnviz.lessons.kit.lesson import Section
from cnnviz.lessons.kit.maths import fixed, percent

LEVEL = 1 / 255  # a photo's step of ε
MOST_STEPS = {"digits": 20, "objects": 16}
PHOTO_SIDE = 32
SAMPLES = {"digit": "Digit", "cat": "Cat", "dog": "Dog", "horse": "Horse"}


def size(victim: Victim, aimed: Aimed) -> str:
    return f"{aimed.steps}/255" if victim.name == "objects" else fixed(aimed.attempt.epsilon, 2)


def outcome(victim: Victim, target: int, aimed: Aimed) -> str:
    classes, attempt = victim.network.classes, aimed.attempt
    name, sure = classes[target], float(attempt.probabilities[target])
    if not aimed.steps:
        return f"It already says **{name}**. Pick another."
    effort = f"{aimed.steps} step{'s' * (aimed.steps > 1)}, at ε = {size(victim, aimed)}"
    if attempt.answer != target:
        return f"This one failed. After {effort}, it says **{classes[attempt.answer]}** and not {name}."
    said = f"After {effort}, it says **{name}**{f', but only at {percent(sure)}' * (sure < SURE)}."
    if aimed.steps > 1:
        enough = aimed.in_one_step.answer == target
        said += f" One jump of that size would {'do it too' if enough else 'not do it'}."
    return said


@cached
def section(s: AdversarialSettings, digit: Victim) -> Section:
    victim = digit
    seen = "A digit usually needs a change that is plain to see. Try a photo."
    if s.photo != "digit":
        photo = photos.square(chosen_photo(s, s.photo, "cat").preview(), PHOTO_SIDE)
        victim = Victim.of("objects", photo, LEVEL)
        seen = (
            f"Photos go to another network, which tells these ten things apart at {PHOTO_SIDE}×{PHOTO_SIDE}. "
            "Here a step is one level of 255. Can you see the change?"
        )
    classes, every = victim.network.classes, aim_at_each(victim, MOST_STEPS[victim.name])
    aimed, original = every[s.target], min(every, key=lambda x: x.steps).attempt
    gallery = [
        shown(
            classes[target] + (" ✗" if x.attempt.answer != target else ""),
            x.attempt.picture,
            side=72,
            sets={"target": target},
            chosen=target == s.target,
            dim=x.attempt.answer != target,
        )
        for target, x in enumerate(every)
    ]
    return Section(
        "Pick the answer",
        [
            "In a **targeted attack** the signs raise a class of your choice. It stops when the network is "
            f"{SURE:.0%} sure, or gives up after {MOST_STEPS[victim.name]} steps.",
            seen,
            "So a network that passes its tests can still be steered by whoever makes its input, which "
            "matters for road signs and face locks. Training on adversarial examples helps, at some cost "
            "in time and accuracy. No known defence stops them all.",
        ],
        [
            photo_control(s, s.photo, SAMPLES),
            picture_sum(
                original_shown(victim.network, original, side=220),
                size(victim, aimed),
                signs_shown("Signs", aimed.attempt.signs, side=130),
                shown("Adversarial", aimed.attempt.picture, side=220),
                reading(victim.network, aimed.attempt, original, "aimed_reading"),
            ),
            text(outcome(victim, s.target, aimed), name="aim", centred=True),
            column(row(*gallery, name="targets"), title="One picture, aimed at each class. Pick one."),
        ],
        clicks=[{"target": 5}, {"photo": "cat", "target": 9}, {"photo": "cat", "target": 7}],
    )
