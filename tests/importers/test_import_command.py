"""With no options, `cnnviz import` and then `predict` give the numbers that the owner's own code gives."""

import copy
import json

import numpy as np
import pytest
import safetensors.torch
import torch
import torch.nn.functional as F
from onnx import load_from_string
from PIL import Image
from torch import nn
from torch.nn.utils import parametrizations, prune
from torch.testing import assert_close

import cnnviz
from cnnviz.datasets import mnist
from tests.datasets.forms import kaggle, npz, table
from tests.importers.files import exported, saved
from tests.importers.owners import (
    SHAPES,
    as_tensor,
    command,
    digit_reader,
    fit,
    plain_reader,
    predicted,
    shape_pictures,
    unseen_digits,
    write_folder,
)
from tests.importers.published import settled, timm
from tests.importers.students import Written, assert_same_answers, resnet18
from tests.importers.unets import UNETS

pytestmark = [pytest.mark.filterwarnings("ignore"), pytest.mark.usefixtures("empty_home")]
IMAGENET = torch.tensor([[0.485, 0.456, 0.406], [0.229, 0.224, 0.225]]).view(2, 3, 1, 1)


@pytest.fixture
def bring(tmp_path):
    def run(content, *options, name="model.file"):
        (tmp_path / name).write_bytes(content)
        status, lines, said = command("import", tmp_path / name, "--out", run.out, "--force", *options)
        assert (status == 1) == ("error" in lines[-1])
        return lines[-1] | {"said": said}

    run.out = tmp_path / "out.safetensors"
    return run


@pytest.fixture(scope="module")
def digit_files(tmp_path_factory):
    images = [Image.fromarray(x.numpy()) for x in unseen_digits()]
    return write_folder(tmp_path_factory.mktemp("digits"), images, [0] * len(images), ["any"])


def assert_owners_answers(path, files, theirs):
    assert_close(predicted(path, files)[1], theirs.detach(), atol=2e-4, rtol=0)


@pytest.mark.parametrize(
    ("transform", "undo", "answers"),
    [
        (lambda x: x, lambda x: x, {"scaling": "0to1"}),
        (lambda x: 255 * x, lambda x: x / 255, {"scaling": "0to255"}),
        (lambda x: 2 * x - 1, lambda x: (x + 1) / 2, {"scaling": "plus-minus-1"}),
        (lambda x: (x - 0.1307) / 0.3081, lambda x: x * 0.3081 + 0.1307, {"scaling": "mnist"}),
        (lambda x: 255 - 255 * x, lambda x: 1 - x / 255, {"scaling": "0to255", "inverted": "yes"}),
    ],
)
def test_the_scaling_and_the_polarity_are_found(transform, undo, answers, bring, digit_files):
    model = Written(lambda m, x: m.reader(undo(x)), reader=plain_reader())
    result = bring(exported(model, (1, 1, 28, 28)))
    assert answers.items() <= result["answers"].items() and result["accuracy"] > 0.9
    assert cnnviz.load(bring.out).dataset == "mnist"
    assert_owners_answers(bring.out, digit_files, model(transform(unseen_digits()[:, None] / 255)).softmax(1))


@pytest.mark.parametrize(
    ("transform", "side"),
    [
        (lambda x: x.mT, 28),
        (lambda x: F.pad(x, [2] * 4), 32),
        (lambda x: F.interpolate(x, 32, mode="bilinear"), 32),
    ],
    ids=["transposed", "padded", "enlarged"],
)
def test_so_is_the_layout_of_the_digits(transform, side, bring, digit_files):
    model = digit_reader(transform=transform)
    bring(exported(model, (1, 1, side, side)))
    assert_owners_answers(bring.out, digit_files, model(transform(unseen_digits()[:, None] / 255)).softmax(1))


def test_ten_sigmoids_keep_their_own_values(bring, digit_files):
    model = nn.Sequential(plain_reader(), nn.Sigmoid())
    bring(exported(model, (1, 1, 28, 28)))
    assert_owners_answers(bring.out, digit_files, model(unseen_digits()[:, None] / 255))


def test_nodes_out_of_order_and_a_mean_picture(bring, digit_files):
    x = unseen_digits()[:, None] / 255
    mean, reader = x.mean(0, keepdim=True), digit_reader(transform=lambda y: (y - x.mean(0)) / 0.5)
    parsed = load_from_string(exported(Written(lambda m, y: m.r((y - mean) / 0.5), r=reader), (1, 1, 28, 28)))
    parsed.graph.node.reverse()
    bring(parsed.SerializeToString())
    assert_owners_answers(bring.out, digit_files, reader((x - mean) / 0.5).softmax(1))
    network = cnnviz.load(bring.out)
    explanation = network.trace(x[0]).explain(network.layers[0].name, (0, 14, 9))
    assert explanation.given["shift"] == pytest.approx(-2 * float(mean[0, 0, 14, 9]))
    assert explanation.value == pytest.approx(explanation.given["x"] * 2 + explanation.given["shift"])


@pytest.mark.parametrize(
    "change",
    [
        lambda layer: prune.l1_unstructured(layer, "weight", 0.2),
        lambda layer: prune.l1_unstructured(prune.l1_unstructured(layer, "bias", 1), "weight", 0.1),
        parametrizations.weight_norm,
        nn.utils.weight_norm,
    ],
)
def test_a_pruned_or_normalized_state_dict(change, bring, digit_files):
    model = copy.deepcopy(plain_reader())
    for layer in (model[0], model[4]):
        change(layer)
    bring(saved(model.state_dict()), "--scaling", "0to1", "--activation", "relu", "--pooling", "max")
    assert_owners_answers(bring.out, digit_files, model(unseen_digits()[:, None] / 255).softmax(1))


def relu_lenet():
    convs = [nn.Conv2d(1, 6, 5, padding=2), nn.Conv2d(6, 16, 5)]
    stages = [x for conv in convs for x in (conv, nn.ReLU(), nn.MaxPool2d(2))]
    return [*stages, nn.Flatten(), nn.Linear(400, 120), nn.ReLU(), nn.Linear(120, 84), nn.ReLU()]


def strided_tanh():
    convs = [nn.Conv2d(1, 8, 3, 2, 1), nn.Conv2d(8, 8, 3, 2, 1, bias=False)]
    return [*(x for conv in convs for x in (conv, nn.BatchNorm2d(8), nn.Tanh())), nn.Flatten()]


@pytest.mark.parametrize(
    ("layers", "options", "write"),
    [(relu_lenet, ["--arch", "lenet5"], saved), (strided_tanh, [], safetensors.torch.save)],
)
def test_the_layers_of_a_chain_are_found(layers, options, write, bring, digit_files):
    def normalized(x):
        return (x - 0.1307) / 0.3081

    model = digit_reader(*layers(), transform=normalized, steps=400)
    bring(write(model.state_dict()), *options)
    assert_owners_answers(
        bring.out, digit_files, model(normalized(unseen_digits()[:, None] / 255)).softmax(1)
    )
    assert not any("tanh" in layer.name and layer.kind != "tanh" for layer in cnnviz.load(bring.out).layers)


def test_with_no_evidence_predict_names_the_options_and_they_settle_it(bring, digit_files):
    model = nn.Sequential(nn.Flatten(), nn.Linear(784, 10))
    result = bring(exported(model, (1, 1, 28, 28)))
    assert (result["accuracy"], result["unknown"]) == (None, ["preparation", "scaling"])
    network, x = cnnviz.load(bring.out), unseen_digits()[:, None] / 255
    assert network.dataset is None
    assert_close(network.trace(x[0]).output, model(x)[0].softmax(0))
    status, _, said = command("predict", digit_files[0], "--model", bring.out)
    assert status == 1 and "--data" in said and "--preparation" in said and "--scaling" in said

    bring(bring.out.read_bytes(), "--preparation", "handwriting", "--mean", "0.2", "--std", "0,4")
    assert cnnviz.load(bring.out).dataset is None
    assert_owners_answers(bring.out, digit_files, model((x - 0.2) / 0.4).softmax(1))


def test_a_proposal_is_kept_only_once_its_layers_are_settled(bring, digit_files):
    model = nn.Sequential(
        nn.Conv2d(1, 2, 3, padding=1), nn.ELU(), nn.AvgPool2d(2), nn.Flatten(), nn.Linear(392, 3)
    )
    refused = bring(saved(model.state_dict()))
    assert (
        "--activation" in refused["error"] and 'pad 1, pool 2"' in refused["said"] and not bring.out.exists()
    )
    layers = [
        "--layout",
        "Padding 1 pool 2",
        "--size",
        "28 x 28",
        "--activation",
        "elu",
        "--pooling",
        "average",
    ]
    bring(saved(model.state_dict()), *layers, "--preparation", "handwriting", "--scaling", "0to1")
    assert_owners_answers(bring.out, digit_files, model(unseen_digits()[:, None] / 255).softmax(1))
    assert "do not fit" in bring(saved(model.state_dict()), "--layout", "pad 0", "--size", "28")["error"]


def test_a_resnet_gets_the_size_that_it_learnt_from(bring, tmp_path):
    images, labels = shape_pictures(256, seed=0)
    model = resnet18(4)
    for norm in (x for x in model.modules() if isinstance(x, nn.BatchNorm2d)):
        norm.reset_parameters()
        norm.momentum = 0.3
    fit(model, (as_tensor(images) - IMAGENET[0]) / IMAGENET[1], labels, steps=20, rate=0.001)
    result = bring(saved(model.state_dict()), "--arch", "resnet18")
    assert {"size", "activation", "scaling"} <= set(result["unknown"])

    images, labels = shape_pictures(48, seed=1)
    files = write_folder(tmp_path / "shapes", images, labels)
    result = bring(bring.out.read_bytes(), "--data", tmp_path / "shapes", "--scaling", "imagenet")
    assert (result["answers"]["size"], result["unknown"]) == ("32×32", [])
    assert cnnviz.load(bring.out).classes == SHAPES
    assert_owners_answers(bring.out, files, model((as_tensor(images) - IMAGENET[0]) / IMAGENET[1]).softmax(1))


def marked_at_one_end(label, rng, size):
    pixels = np.array(Image.fromarray(rng.integers(60, 160, (4, 8, 3), np.uint8)).resize(size, Image.BICUBIC))
    pixels[:, slice(0, 4) if label else slice(-4, None), 0] = 255
    return Image.fromarray(pixels)


@pytest.mark.parametrize("form", ["onnx", "state dict"])
def test_one_logit_on_whole_pictures_with_blue_first(form, bring, tmp_path):
    def owners(images):
        return 2 * as_tensor([x.resize((16, 16), Image.BILINEAR) for x in images]).flip(1) - 1

    def loss(scores, labels):
        return F.binary_cross_entropy_with_logits(scores[:, 0], labels.float())

    images, labels = shape_pictures(200, 0, (80, 40), marked_at_one_end, classes=2)
    model = nn.Sequential(
        nn.Conv2d(3, 4, 3, padding=1), nn.ReLU(), nn.MaxPool2d(2), nn.Flatten(), nn.Linear(256, 1)
    )
    fit(model, owners(images), labels, steps=60, loss=loss)
    content = exported(model, (1, 3, 16, 16)) if form == "onnx" else saved(model.state_dict())
    layers = (
        []
        if form == "onnx"
        else ["--size", "16", "--layout", "pad 1, pool 2", "--activation", "relu", "--pooling", "max"]
    )
    images, labels = shape_pictures(60, 1, (80, 40), marked_at_one_end, classes=2)
    files = write_folder(tmp_path / "ends", images, labels, ["right", "x left"])
    result = bring(content, "--data", tmp_path / "ends", "--scaling", "plus-minus-1", *layers)
    assert (result["answers"]["crop"], result["answers"]["bgr"], result["accuracy"]) == ("none", "yes", 1)
    names, shares = predicted(bring.out, files)
    assert names[:2] == ["right", "x left"]
    assert_close(shares[:, 1], model(owners(images))[:, 0].sigmoid().detach(), atol=2e-4, rtol=0)

    assert bring(content, *layers)["accuracy"] is None
    assert "--classes" in command("predict", files[0], "--model", bring.out)[2]


def test_classes_that_are_not_in_alphabetical_order_are_named_by_trial(bring, tmp_path):
    names, (images, labels) = (
        ["zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine"],
        cnnviz.datasets.mnist.load("test"),
    )
    write_folder(tmp_path / "test", [Image.fromarray(x.numpy()) for x in images[:120]], labels[:120], names)
    result = bring(exported(plain_reader(), (1, 1, 28, 28)), "--data", tmp_path / "test")
    assert (
        cnnviz.load(bring.out).classes == tuple(names) and result["answers"]["preparation"] == "handwriting"
    )
    right = plain_reader()(images[:120, None] / 255).argmax(1) == labels[:120]
    assert result["accuracy"] == pytest.approx(float(right.double().mean()))


def test_no_mistakes_is_no_reason_to_make_the_pixels_larger(bring, tmp_path):
    images, labels = cnnviz.datasets.mnist.first_training_digits(1500)
    images, labels = images[labels < 2], labels[labels < 2]
    model = nn.Sequential(nn.Conv2d(1, 4, 5), nn.ReLU(), nn.MaxPool2d(4), nn.Flatten(), nn.Linear(144, 2))
    fit(model, images[:, None] / 255, labels)
    write_folder(tmp_path / "two", [Image.fromarray(x.numpy()) for x in images[:80]], labels[:80], "01")
    result = bring(exported(model, (1, 1, 28, 28)), "--data", tmp_path / "two")
    assert (result["accuracy"], result["answers"]["scaling"]) == (1, "0to1")
    swapped = bring(saved(model.state_dict()), "--data", tmp_path / "two", "--classes", "1, 0")
    assert "another order: 0, 1" in swapped["error"]


def test_labelled_pictures_overrule_an_earlier_imports_defaults(bring, tmp_path):
    images, labels = shape_pictures(120, 0, (80, 40), marked_at_one_end, classes=2)
    x = as_tensor([image.resize((16, 16), Image.BILINEAR) for image in images]).flip(1)
    model = fit(nn.Sequential(nn.Flatten(), nn.Linear(768, 2)), x, labels)
    files = write_folder(tmp_path / "ends", images, labels)
    bring(cnnviz.from_torch(model, x, preparation="photo").encoded(), "--data", tmp_path / "ends")
    assert_owners_answers(bring.out, files, model(x).softmax(1))


def test_a_loss_in_a_checkpoint_is_passed_over_and_sigmoids_can_be_stated(bring, digit_files):
    weights = {f"model.{key}": x for key, x in plain_reader().state_dict().items()}
    bring(saved({"state_dict": weights | {"criterion.weight": torch.ones(10)}}), "--ending", "sigmoid")
    assert_owners_answers(bring.out, digit_files, plain_reader()(unseen_digits()[:, None] / 255).sigmoid())


def test_data_that_it_cannot_read_settles_nothing(bring, tmp_path):
    write_folder(tmp_path / "shapes", *shape_pictures(80, seed=1))
    model = nn.Sequential(nn.Conv2d(3, 2, 8, 8), nn.Flatten(), nn.Linear(32, 4))
    result = bring(exported(model, (1, 3, 32, 32)), "--data", tmp_path / "shapes")
    assert result["accuracy"] < 0.6 and result["unknown"] == ["preparation", "scaling"]
    model[2] = nn.Linear(32, 6)
    assert "“Zigzag”" in bring(exported(model, (1, 3, 32, 32)), "--data", tmp_path / "shapes")["error"]


def test_a_size_left_open_is_found_by_trial(bring):
    options = {"input_names": ["x"], "dynamic_axes": {"x": [0, 2, 3]}}
    assert bring(exported(plain_reader(), (1, 1, 28, 28), **options))["answers"]["size"] == "28×28"


PHOTOS = ("--preparation", "photo", "--scaling", "0to1", "--crop", "none")


def test_one_map_is_a_segmentation_once_it_has_class_names(bring):
    model, x = nn.Sequential(UNETS["transposed"](classes=1), nn.Sigmoid()).eval(), torch.rand(3, 16, 18)
    content = exported(model, (1, 3, 16, 18))
    assert "name its 2 classes with --classes" in bring(content, *PHOTOS)["said"]
    assert cnnviz.load(bring.out, "cpu").architecture.task == "image"
    assert "number of names is 3" in bring(content, "--classes", "a,b,c")["error"]
    assert "gives maps" in bring(content, "--data", "mnist")["error"]
    assert "each of 16×18 pixels" in bring(bring.out.read_bytes(), "--classes", "field,road")["said"]
    network = cnnviz.load(bring.out, "cpu")
    assert (network.classes, network.architecture.input.unknown) == (("field", "road"), ())
    assert_close(network.trace(x).output[1], model(x[None])[0, 0])


def test_other_outputs_are_reported(bring):
    model = Written(lambda m, x: (m.reader(x), m.conv(x)), reader=plain_reader(), conv=nn.Conv2d(1, 2, 5))
    result = bring(exported(model, (1, 1, 28, 28)))
    assert "It also gives “conv” (2×24×24)." in result["said"] and result["accuracy"] > 0.9


def test_a_unet_that_pads_to_fit_is_asked_for_its_size(bring):
    model, x = UNETS["transposed"]().eval(), torch.rand(3, 21, 30)
    content = exported(model, (1, 3, 16, 16), input_names=["x"], dynamic_axes={"x": [0, 2, 3]})
    assert "--size" in bring(content)["error"]
    assert bring(content, "--size", "21x30", *PHOTOS)["unknown"] == []
    assert_close(cnnviz.load(bring.out, "cpu").trace(x).output, model(x[None])[0].softmax(0))


def test_timms_configuration_counts(bring, tmp_path):
    about = {
        "input_size": [3, 96, 96],
        "crop_pct": 0.9,
        "interpolation": "bicubic",
        "mean": [0.5] * 3,
        "std": [0.25] * 3,
    }
    config = {"architecture": "resnet18", "pretrained_cfg": about | {"num_classes": 5}}
    (tmp_path / "config.json").write_text(json.dumps(config))
    (tmp_path / "m.safetensors").write_bytes(safetensors.torch.save(resnet18(5).state_dict()))
    assert command("import", tmp_path / "config.json", tmp_path / "m.safetensors", "--out", bring.out)[0] == 0
    spec = cnnviz.load(bring.out).architecture.input
    assert (spec.shape, spec.crop, spec.resampling, spec.std, spec.unknown) == (
        (3, 96, 96),
        0.9,
        "bicubic",
        (0.25,) * 3,
        (),
    )


@pytest.mark.parametrize(("name", "channels"), [("mobilenetv3_small_100", 1), ("convnext_tiny", 3)])
def test_timms_modern_networks_need_only_their_configuration(name, channels, bring, tmp_path):
    model = settled(
        timm.create_model(name, num_classes=5, in_chans=channels), torch.randn(8, channels, 64, 64)
    )
    about = {"input_size": [channels, 64, 64], "mean": [0.5], "std": [0.25], "num_classes": 5}
    (tmp_path / "config.json").write_text(json.dumps({"architecture": name, "pretrained_cfg": about}))
    (tmp_path / "m.safetensors").write_bytes(safetensors.torch.save(model.state_dict()))
    _, lines, _ = command("import", tmp_path / "config.json", tmp_path / "m.safetensors", "--out", bring.out)
    assert lines[-1]["unknown"] == []
    assert_same_answers(cnnviz.load(bring.out, "cpu"), model, (channels, 64, 64))


def test_mobilenets_mixed_activations_are_not_asked_about(bring):
    content = saved(timm.create_model("mobilenetv3_small_100", num_classes=5).state_dict())
    assert "activation" not in bring(content)["unknown"]
    assert "several kinds of activation" in bring(content, "--activation", "relu")["error"]


@pytest.mark.parametrize("name", ["digits", "objects", "digit-detector", "super-resolution"])
def test_a_cnnviz_file_stays_as_it_is(name, bring):
    theirs = cnnviz.load(name, "cpu")
    bring(theirs.encoded())
    ours = cnnviz.load(bring.out, "cpu")
    assert (ours.architecture.input, ours.layers, ours.classes, ours.dataset) == (
        theirs.architecture.input,
        theirs.layers,
        theirs.classes,
        theirs.dataset,
    )


@pytest.mark.parametrize(
    ("content", "options", "said"),
    [
        (b"\x1c\0\0\0TFL3" + bytes(40), [], "TensorFlow Lite"),
        (b'{"format": "layers-model", "modelTopology": {}}', [], "TensorFlow.js"),
        (b"\x89HDF\r\n", [], "Keras"),
        (b"", [], "not a cnnviz model"),
        (None, ["--scaling", "big"], "0to255"),
        (None, ["--mean", "1, 2"], "each channel"),
        (None, ["--size", "30"], "1×28×28"),
        (None, ["--activation", "tanh"], "layers are known"),
        (None, ["--arch", "lenet5"], "its own layers"),
        (None, ["--classes", "cat, dog"], "10 classes"),
        (None, ["--data", "nowhere"], "no folder"),
    ],
)
def test_a_refusal_names_its_cause_and_saves_nothing(content, options, said, bring):
    content = exported(plain_reader(), (1, 1, 28, 28)) if content is None else content
    assert said in bring(content, *options)["error"] and not bring.out.exists()


@pytest.mark.parametrize("name", ["digits.csv", "digits.npz"])
def test_it_is_tried_on_pictures_that_come_as_arrays(name, bring, tmp_path):
    digits, labels = (each[:300].numpy() for each in mnist.load("test"))
    content = table(kaggle(digits, labels)) if "csv" in name else npz(x=digits / 127.5 - 1, y=labels)
    (tmp_path / name).write_bytes(content)
    model = Written(lambda m, x: m.reader(x / 255), reader=plain_reader())
    result = bring(exported(model, (1, 1, 28, 28)), "--data", tmp_path / name)
    wanted = (model(torch.tensor(digits[:, None]).float()).argmax(1).numpy() == labels).mean()
    assert (result["answers"]["scaling"], result["count"]) == ("0to255", 300)
    assert result["accuracy"] == pytest.approx(wanted)
