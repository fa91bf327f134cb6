"""What to say about a run that ended poorly without diverging."""

import math

from cnnviz.training import Outcome, Run
from cnnviz.training.evaluation import can_calibrate
from cnnviz.training.fine_tuning import LastLayerRun
from cnnviz.training.run import TRAINING_CHECKED, loss_text

NOTABLE_GAP = 0.05  # between two accuracies
COLLAPSE = 0.2  # a fall in validation accuracy
FEW = 200  # validation pictures. So few may be unlucky ones, or the frames of a few recordings
CURVE_IS_LOWER = (
    " The training curve is lower, since it was measured during learning, with any augmentation and dropout."
)


def advice(run: Run, outcome: Outcome) -> str | None:
    return _overfitting(run, outcome) or _collapse(run, outcome) or _guessing(run, outcome)


def _is_clearly_above(high: float, high_count: int, low: float, low_count: int) -> bool:
    """Two accuracies differ by more than two standard errors, so hardly by the luck of a few pictures."""
    error = math.sqrt(high * (1 - high) / high_count + low * (1 - low) / low_count)
    return high - low > max(NOTABLE_GAP, 2 * error)


def _overfitting(run: Run, outcome: Outcome) -> str | None:
    seen, unseen = outcome.training.accuracy, outcome.validation.accuracy
    checked = min(len(run.setup.training), TRAINING_CHECKED)
    # Every network does a little better on what it has seen. This is for half as many mistakes again.
    if not (
        _is_clearly_above(seen, checked, unseen, len(run.setup.validation)) and 1 - unseen > 1.5 * (1 - seen)
    ):
        return None
    curve = run.points[-1].accuracy if run.points else seen
    count = len(run.setup.validation)
    finding = (
        f"It {'may be' if count < FEW else 'is'} overfitting: it gets {seen:.0%} of its training pictures "
        f"right, but only {unseen:.0%} of the {count:,} validation pictures."
    )
    if isinstance(run, LastLayerRun):  # it has no dropout, and augmentation would forgo its cached features
        return f"{finding} A last layer gains most from more pictures, in more places and lights."
    remedy = "More examples help most. Augmentation, dropout or weight decay may help too."
    return f"{finding} {remedy}" + CURVE_IS_LOWER * (seen - curve > NOTABLE_GAP)


def _collapse(run: Run, outcome: Outcome) -> str | None:
    best = max(run.points, key=lambda point: point.validation_accuracy, default=None)
    end = outcome.validation.accuracy
    if best is None or best.validation_accuracy - end < COLLAPSE:
        return None
    if not _is_clearly_above(best.validation_accuracy, len(run.watched), end, len(run.setup.validation)):
        return None
    return (
        f"Validation accuracy reached {best.validation_accuracy:.0%} at step {best.step:,}, and then fell to "
        f"{end:.0%}. That usually means that the learning rate is too high. "
        f"Try {run.setup.settings.rate / 10:g}."
    )


def _guessing(run: Run, outcome: Outcome) -> str | None:
    loss, guessing = outcome.validation.loss, math.log(len(outcome.network.classes))
    if loss < 0.98 * guessing:
        return None
    # The chart shows the loss before calibration.
    its_loss = (
        "Once calibrated, its validation loss" if can_calibrate(outcome.network) else "Its validation loss"
    )
    if loss > 1.1 * guessing:
        return (
            f"{its_loss}, {loss_text(loss)}, is above that of guessing, {guessing:.2f}: it is "
            "confident of wrong answers. If the loss rose as it trained, try a lower learning rate."
        )
    finding = f"{its_loss}, {loss:.2f}, is about that of guessing, {guessing:.2f}."
    if isinstance(run, LastLayerRun):  # it has no neurons to switch off
        return f"{finding} It needs more pictures, or a network whose features tell these classes apart."
    return (
        f"{finding} If the gradients fell to nothing, the learning rate was too high and switched the "
        "neurons off for good. If not, it needs a higher learning rate, more epochs or more examples."
    )
