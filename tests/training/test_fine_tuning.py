"""Fine-tuning a pretrained network: its last layer first, and more layers as a second step."""

import itertools
from dataclasses import replace

import pytest
import torch
import torch.nn.functional as F

import cnnviz
from cnnviz import zoo
from cnnviz.building.design import MAX_WEIGHTS
from cnnviz.datasets import library
from cnnviz.datasets.dataset import Dataset, Examples, as_input, hold_out
from cnnviz.errors import CnnvizError
from cnnviz.network import Network
from cnnviz.server.api import train
from cnnviz.storage.workspace import OWNER
from cnnviz.training import defaults, last_layer
from cnnviz.training.fine_tuning import begin
from cnnviz.training.freezing import NO_LAYERS, weights_to_learn
from cnnviz.training.loop import batches_in
from cnnviz.training.plan import MAX_BATCH_VALUES, Plan, outline, set_up
from cnnviz.training.record import STOPPED_EARLY, Record
from cnnviz.training.refitting import refitted
from cnnviz.work import finish
from cnnviz.zoo import FAMOUS, PUBLISHED
from tests.pretend_gpu import pretend_gpu
from tests.training.test_last_layer import COLOURS, photos, pretrained, tinted
from tests.training.test_recording import CPU, MNIST, recorded


def colours(count: int = 90) -> Dataset:
    examples = tinted(count)
    return Dataset("Colours", COLOURS, "photo", examples, hold_out(examples.labels), stretched=True)


def changed(before: Network, after: Network) -> set[str]:
    return {key for key, tensor in after.weights.items() if not torch.equal(tensor, before.weights[key])}


def whole_scores(network: Network, examples: Examples) -> torch.Tensor:
    return network.forward(as_input(examples.images, network.architecture.input))["scores"]


@pytest.fixture
def kept(empty_home):
    """The key of some data, beside a model named "start"."""
    OWNER.models.mkdir(parents=True, exist_ok=True)
    replace(pretrained(), dataset="imagenet").save(OWNER.models / "start.safetensors")
    return library.keep(colours(), OWNER)


def test_every_number_of_a_last_layer_run_is_that_of_the_whole_network(kept):
    record = recorded(data=kept, start="start", settings={})
    dataset, model = colours(), zoo.open_model(record.key, OWNER)
    for point in record.points:
        logits = whole_scores(Network.read(record.snapshot_file(point["step"])), dataset["validation"])
        assert point["validation_loss"] == pytest.approx(
            float(F.cross_entropy(logits, dataset["validation"].labels)), abs=1e-3
        )
    logits, labels = whole_scores(model, dataset["test"]), dataset["test"].labels
    assert record.result["test"]["loss"] == pytest.approx(float(F.cross_entropy(logits, labels)), abs=1e-3)
    assert record.result["test"]["accuracy"] == int((logits.argmax(1) == labels).sum()) / len(labels) > 0.6
    assert changed(pretrained(), model) == {"scores.weight", "scores.bias"}
    assert (model.dataset, record.heading.last_layer, len(record.points) > 10) == (kept, "only", True)


def test_each_picture_goes_through_the_network_once(kept, monkeypatch):
    counts, forward = [], Network.forward

    def counting(network, batch, *others, **named):
        counts.append(len(batch) * ("conv.weight" in network.weights))
        return forward(network, batch, *others, **named)

    monkeypatch.setattr(Network, "forward", counting)
    recorded(data=kept, start="start", settings={})
    assert sum(counts) == 90


def test_making_features_shows_progress_and_can_be_stopped(kept):
    shares = []
    with pytest.raises(CnnvizError, match=STOPPED_EARLY):
        recorded(lambda: shares.append(Record.all(OWNER)[0].features_made), data=kept, start="start")
    assert shares == [63 / 90] and Record.all(OWNER)[0].features_made is None


def test_the_second_step_goes_on_from_the_taught_layer_and_outlasts_the_first_run(kept):
    first = recorded(data=kept, start="start", settings={})
    second = recorded(data=first.key, start=first.key, unfreeze=True)
    assert second.heading.settings.rate == 0.0002
    taught = zoo.open_model(first.key, OWNER)
    assert not changed(taught, Network.read(second.snapshot_file(0)))
    assert "conv.weight" in changed(taught, zoo.open_model(second.key, OWNER))
    train.delete(train.OneRun(run=first.key), OWNER)
    assert zoo.open_model(recorded(data=second.key, start=second.key).key, OWNER).dataset == kept


def test_a_deep_network_is_unfrozen_after_its_last_layer_is_fitted_and_keeps_its_statistics(monkeypatch):
    monkeypatch.setattr(defaults, "DEEP", 0)
    dataset, start = colours(), pretrained()
    run = finish(begin(set_up(Plan(data="", freeze=NO_LAYERS), dataset, start, None, CPU), dataset))
    list(run)
    assert run.points[0].loss < 0.8  # guessing has 1.1
    assert changed(start, run.model) == set(start.learnt) != set(start.weights)


@pytest.mark.parametrize(
    ("name", "until"),
    [("resnet18", "layer3.1.relu2"), ("mobilenetv3-small", "blocks.4.1.add"), ("vgg16", "drop6")],
)
def test_the_second_step_unfreezes_the_last_blocks(name, until):
    taught = refitted(FAMOUS[name].architecture, photos())
    decided = outline(Plan(data=""), photos(), taught)
    assert (decided.frozen_up_to, decided.last_layer, decided.eval_mode) == (until, None, True)


@pytest.mark.parametrize("name", FAMOUS)
def test_default_settings_are_never_refused_for_their_batch_size(name):
    start = FAMOUS[name].architecture
    many = tuple(map(str, range(200)))
    for data in [MNIST, photos(32, count=3), photos(224, count=100), photos(64, many, 50_000)]:
        plans = [(Plan(data="", unfreeze=x), start) for x in (False, True)]
        plans.append((Plan(data="", settings={"replay": 0.5, "augmentation": "shift"}), start))
        if start.parameters < MAX_WEIGHTS:
            plans.append((Plan(data="", freeze=NO_LAYERS), start))
        for plan, model in plans:
            decided = outline(plan, data, model)
            batch = decided.examples // batches_in(decided.examples, decided.settings)
            assert decided.last_layer == "only" or batch * decided.architecture.values <= MAX_BATCH_VALUES
            assert weights_to_learn(decided.architecture, decided.frozen) <= MAX_WEIGHTS


@pytest.mark.parametrize(("name", "data"), list(itertools.product(PUBLISHED, [MNIST, photos(4)])))
def test_a_published_network_gets_a_last_layer_first_for_any_pictures(name, data):
    assert outline(Plan(data=""), data, FAMOUS[name].architecture).last_layer == "only"


def test_a_small_network_is_still_fine_tuned_whole_on_its_own_classes_or_on_drawings():
    digits = cnnviz.load("digits").architecture
    for data in (MNIST, MNIST.model_copy(update={"classes": tuple("abcdefghij")})):
        decided = outline(Plan(data=""), data, digits)
        assert (decided.frozen, decided.last_layer, decided.settings.rate) == ((), None, 0.002)


def test_features_too_many_to_keep_are_not_kept(monkeypatch):
    monkeypatch.setattr(last_layer, "MAX_CACHED", 12 * 90 - 1)
    assert outline(Plan(data=""), photos(), pretrained().architecture).last_layer is None


def test_a_plan_is_previewed_before_its_weights_are_downloaded(kept):
    plan = Plan(data=kept, start="resnet18")
    preview = train.preview_plan(plan, OWNER)
    assert (preview["learnt"], preview["input"]) == (513 * 3, (3, 128, 128))
    with pytest.raises(CnnvizError, match="Download ResNet-18's weights first"):
        train.train(plan, OWNER)


@pytest.mark.parametrize("unfreeze", [False, True])
def test_a_gpu_gives_the_cpus_model(unfreeze):
    dataset, plan = colours(), Plan(data="", unfreeze=unfreeze, settings={"epochs": 2})

    def scores_on(device):
        run = finish(begin(set_up(plan, dataset, pretrained(), None, device), dataset))
        list(run)
        network = run.conclude(dataset["test"]).network
        assert network.device.type == device.type
        return whole_scores(network.to(CPU), dataset["test"])

    with pretend_gpu("mps") as gpu:
        torch.testing.assert_close(scores_on(torch.device(gpu)), scores_on(CPU), atol=0.02, rtol=0.02)
