"""Small changes to a picture, chosen by the gradient, that change a network's answer."""

from cnnviz.lessons.adversarial import adding_up, aiming, flipping, parting
from cnnviz.lessons.adversarial.attack import Contest, contest
from cnnviz.lessons.adversarial.settings import MOST_STEPS, STEP, AdversarialSettings, digit_of
from cnnviz.lessons.kit.caching import cached
from cnnviz.lessons.kit.lesson import Lesson, View
from cnnviz.lessons.kit.question import Question


def code(s: AdversarialSettings, is_own: bool) -> list[str]:
    return [
        "import cnnviz",
        "from cnnviz.datasets.sample_drawings import DIGITS",
        "from cnnviz.inputs import prepare\n",
        "def nudged(x, change):  # from 0 to 1, in 255ths",
        "    return (255 * (x + change).clamp(0, 1)).round() / 255\n",
        'net = cnnviz.load("digits", "cpu")',
        *(["# The sample stands in for your drawing here."] if is_own else []),
        f'x = prepare(DIGITS["{s.sample}"], net.architecture.input)',
        "digit = adversarial = nudged(x, 0)",
        "was, total = torch.arange(10) == int(net.trace(digit).label), 0",
        f"for step in range(1, {s.steps_taken + 1}):",
        "    x = adversarial.clone().requires_grad_()",
        '    scores = net.forward(x[None])["scores"][0]',
        "    lead = scores[was] - scores[~was].logsumexp(0)",
        "    total = total - torch.autograd.grad(lead, x)[0]",
        f"    adversarial = nudged(digit, step * {STEP} * total.sign())\n",
        f"coins = torch.Generator().manual_seed({s.noise})",
        "signs = 2 * torch.randint(2, (1, 28, 28), generator=coins) - 1",
        f"noisy = nudged(digit, {s.steps_taken} * {STEP} * signs)",
    ]


@cached
def contest_of(s: AdversarialSettings) -> Contest:
    """Each step costs a gradient, so under the pen the curves stop at ε."""
    return contest(digit_of(s)[0], max(s.steps_taken, 1) if s.own.moving else MOST_STEPS, s.noise)


def view(s: AdversarialSettings) -> View:
    (digit, is_own), tried = digit_of(s), contest_of(s)
    if s.own.moving:
        return View([flipping.section(s, digit, is_own, tried)], [], s.last_step + 1)
    return View(
        [
            flipping.section(s, digit, is_own, tried),
            adding_up.section(s),
            parting.section(s, digit, tried),
            aiming.section(s, digit),
        ],
        code(s, is_own),
        s.last_step + 1,
        patience=2,
        given=tried.adversarial[s.steps_taken].picture,
        left_behind="This is the adversarial picture. As a file, it has white ink on black.",
    )


LESSON = Lesson(
    "adversarial",
    "Adversarial examples",
    "Nudge the pixels of your own digit until the network misreads it.",
    AdversarialSettings,
    view,
    adding_up.exercise,
    {
        "A 7": {},
        "A 4": {"sample": "4"},
        "A 6": {"sample": "6"},
        "A 1 gives way early": {"sample": "1", "epsilon": "0.1"},
    },
    ("Follow the adversarial picture through the network", "model=digits&layer=scores"),
    ["digit", "adversarial", "adversarial_reading"],
    question=Question(
        "The gradient's signs usually flip the answer at a smaller ε than random signs do. Why?",
        right=(
            "Their many small changes all push the scores the same way",
            "Each pixel moves the way that hurts the answer, so hundreds of tiny effects add up. Random "
            "ones mostly cancel.",
        ),
        wrong={
            "They change each pixel by more than random ones do": "Both move a pixel by the same ε, and "
            "both are cut off at 0 and 1. Only the choice of signs differs.",
            "They change the weights, as a step of training does": "The weights never change here. The "
            "gradient is taken for the pixels, and the same network reads all three pictures.",
            "They find the one or two pixels that the answer rests on": "They move hundreds of pixels, and "
            "each only a little. The effect is in the sum.",
        },
    ),
)
