"""The lesson's settings, and the digit that they and the pad give."""

from typing import Annotated, Literal

from pydantic import AfterValidator, Field

from cnnviz.datasets.sample_drawings import DIGITS
from cnnviz.lessons.adversarial.attack import Victim
from cnnviz.lessons.kit.controls import prepared
from cnnviz.lessons.kit.scenes import model
from cnnviz.lessons.kit.settings import LessonSettings, Matrix, rows, sized

STEP = 0.02  # of ε, for a digit
MOST_STEPS = 15
USUAL_STEPS = 11  # enough for 19 drawings in 20, while noise of that size flips about 1 in 10


def on_a_step(epsilon: float) -> float:
    return round(STEP * round(epsilon / STEP), 2)


Epsilon = Annotated[float, Field(ge=0, le=MOST_STEPS * STEP), AfterValidator(on_a_step)]


class AdversarialSettings(LessonSettings):
    sample: Literal["0", "1", "2", "3", "4", "5", "6", "7", "8", "9"] = "7"
    epsilon: Epsilon = on_a_step(USUAL_STEPS * STEP)
    noise: Annotated[int, Field(ge=0, le=99)] = 0  # its seed
    weights: Annotated[Matrix, sized((1, 2), (1, 10))] = rows("2,-1,3,-2,1,-3,1")
    nudge: Annotated[float, Field(ge=0, le=1)] = 0.1
    toss: Annotated[int, Field(ge=1, le=99)] = 1
    show: Literal["maps", "changes"] = "maps"
    photo: Literal["digit", "cat", "dog", "horse", "own"] = "digit"
    target: Annotated[int, Field(ge=0, le=9)] = 2

    @property
    def last_step(self) -> int:
        """The player raises ε as far as the slider was set, and at least to its usual size."""
        return max(round(self.epsilon / STEP), USUAL_STEPS)

    @property
    def steps_taken(self) -> int:
        return self.at(self.last_step + 1, resting=round(self.epsilon / STEP))


def digit_of(s: AdversarialSettings) -> tuple[Victim, bool]:
    """The learner's digit, or else the sample, and whether it is theirs."""
    spec = model("digits").architecture.input
    own = prepared(s.own.drawing, spec) if s.own.drawing else None
    picture = prepared(DIGITS[s.sample], spec) if own is None else own
    assert picture is not None
    return Victim.of("digits", picture, STEP), own is not None
