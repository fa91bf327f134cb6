"""What is said of a run that went badly is true of it."""

import re
from dataclasses import replace

import pytest
import torch

from cnnviz.datasets.dataset import Examples
from cnnviz.training import Run, Settings, Setup, report_on
from cnnviz.training.advice import advice
from cnnviz.training.fine_tuning import LastLayerRun
from cnnviz.training.run import loss_text
from tests.training.test_loop import digits, untrained


def ended(start, training, validation=None, **settings):
    validation = validation or digits(300, "validation")
    run = Run(Setup(start, training, validation, Settings(**{"batch_size": 32} | settings)))
    list(run)
    return run, run.conclude(validation)


def test_a_blow_up_in_the_last_step_is_a_divergence():
    start = untrained("classic")
    run, outcome = ended(start, digits(40), epochs=1, rate=1000)
    assert re.search(r"validation loss had grown to \d\.\de\d\d,", run.divergence)
    assert run.step == 0 and outcome.validation.loss < 3


def test_the_curve_ends_on_the_loss_that_the_message_names():
    run, _ = ended(untrained("perceptron"), digits(640), optimizer="sgd", rate=1000, schedule="constant")
    last = run.points[-1]
    assert f"By step {last.step} the training loss had grown to {loss_text(last.loss)}," in run.divergence
    assert run.step < last.step


def test_a_diverged_run_keeps_the_weights_at_the_top_of_its_curve():
    run, outcome = ended(
        untrained("perceptron"), digits(640), optimizer="sgd", rate=200, epochs=100, warm_up=0.9
    )
    best = max(run.points, key=lambda point: point.validation_accuracy)
    assert run.divergence and run.points[-1].validation_accuracy < best.validation_accuracy - 0.2
    assert (run.step, outcome.validation.accuracy) == (best.step, best.validation_accuracy)


def test_a_fall_from_the_top_of_the_curve_is_named():
    run, outcome = ended(untrained("classic"), digits(640), optimizer="sgd", rate=2)
    top = max(point.validation_accuracy for point in run.points)
    assert run.divergence is None and f"reached {top:.0%}" in advice(run, outcome)


def test_overfitting_is_named_with_the_accuracies_that_show_it():
    training = digits(60)
    run, outcome = ended(untrained("perceptron"), training, epochs=40)
    seen, unseen = (report_on(outcome.network, part).accuracy for part in (training, run.setup.validation))
    assert f"gets {seen:.0%} of its training pictures right, but only {unseen:.0%}" in advice(run, outcome)


def test_learning_random_labels_by_heart_is_overfitting_and_not_too_low_a_rate():
    labels = torch.randint(10, (60,), generator=torch.Generator().manual_seed(0))
    assert "overfitting" in advice(
        *ended(untrained("perceptron"), Examples(digits(60).images, labels), epochs=60)
    )


def test_a_last_layer_is_told_to_get_more_pictures_and_a_few_prove_little():
    noise = Examples(digits(60).images, torch.arange(60) * 7 % 10)
    run, outcome = ended(untrained("perceptron"), noise, digits(15, "validation"), epochs=60)
    assert advice(run, outcome).startswith("It may be overfitting") and "Augmentation" in advice(run, outcome)
    words = advice(LastLayerRun(run.network, torch.empty(0), run.setup, noise, 0), outcome)
    assert "of the 15 validation" in words and "more pictures" in words and "ugmentation" not in words


def test_a_good_run_gets_no_advice():
    assert advice(*ended(untrained("perceptron"), digits(3000), epochs=1)) is None


@pytest.mark.parametrize(("loss", "words"), [(2.3, "2.30, is about that"), (11.5, "11.50, is above that")])
def test_a_loss_is_compared_with_guessing_the_right_way_round(loss, words):
    run, outcome = ended(untrained("perceptron"), digits(300), epochs=1, rate=1e-9)
    assert words in advice(run, replace(outcome, validation=replace(outcome.validation, loss=loss)))
