"""Folding networks into blocks, and the labels that follow from that."""

import random
from dataclasses import replace

import pytest
import torch
from torch import nn

import cnnviz
from cnnviz.network import Architecture, InputSpec
from cnnviz.network.blocks import MOST_BLOCKS, MOST_PARTS, blocks_of
from cnnviz.network.labels import labels_of
from cnnviz.network.layers import Add, Concat, Conv, GlobalPool, Tanh
from cnnviz.zoo import FAMOUS
from tests.importers.published import made
from tests.models import MARKUP, two_heads, unet


def outline(architecture):
    return {block.label: architecture.layers[block.output].name for block in blocks_of(architecture)}


def imported(model, side=64):
    return cnnviz.from_torch(model.eval(), torch.rand(2, 3, side, side)).architecture


def unnamed(architecture):
    """The same wiring, as it comes from a file with no modules' names."""
    names = {name: f"node{i}" if i else name for i, name in enumerate(architecture.shapes)}
    layers = [
        replace(x, name=names[x.name], inputs=tuple(map(names.get, x.inputs))) for x in architecture.layers
    ]
    return Architecture(architecture.input, layers, architecture.classes, architecture.task)


def test_resnet18_has_its_papers_blocks():
    blocks = [f"layer{stage}.{number}" for stage in (1, 2, 3, 4) for number in (0, 1)]
    expected = {"Stem": "pool1", **{block: f"{block}.relu2" for block in blocks}, "Classifier": "softmax"}
    assert outline(FAMOUS["resnet18"].architecture) == expected


def test_the_wiring_alone_gives_the_same_blocks():
    architecture = FAMOUS["resnet18"].architecture
    assert [x.span for x in blocks_of(unnamed(architecture))] == [x.span for x in blocks_of(architecture)]


def test_a_plain_chain_is_cut_after_its_pools():
    assert list(outline(FAMOUS["vgg16"].architecture).values()) == [
        *(f"pool{n}" for n in range(1, 6)),
        "softmax",
    ]


def test_a_unets_long_skips_run_between_its_blocks():
    assert list(outline(unet().architecture)) == [
        *("inc", "down1", "down2", "down3", "down4", "up1", "up2", "up3", "up4", "Head")
    ]


def test_densenet121_has_blocks_with_parts():
    blocks = blocks_of(imported(made("torchvision", "densenet121")))
    middle = [f"{kind}{n}" for n in (1, 2, 3) for kind in ("denseblock", "transition")]
    assert [block.label for block in blocks] == ["Stem", *middle, "denseblock4", "Classifier"]
    assert [part.name for part in blocks[1].parts] == [f"denseblock1/denselayer{n}" for n in range(1, 7)]
    assert blocks[5].parts[-1].label == "denselayer23–24"


def test_an_inception_module_opens_whole_and_two_of_them_open_as_parts():
    blocks = {block.label: block for block in blocks_of(imported(made("torchvision", "googlenet")))}
    parts = blocks["inception3a–3b"].parts
    assert [(part.label, part.parts) for part in parts] == [("inception3a", ()), ("inception3b", ())]


@pytest.mark.parametrize("side_first", [False, True])
def test_a_second_head_is_not_shown_as_the_way_to_the_answer(side_first):
    architecture = two_heads(side_first).architecture
    assert list(outline(architecture).items())[-2:] == [("Block 5", "relu4"), ("Head", "softmax")]
    assert "mask" in (architecture.layers[i].name for i in blocks_of(architecture)[-1].span)


def test_a_towers_last_layers_stay_in_it():
    def tower(name):
        convs = [x for n in range(5) for x in (Conv(f"{name}.conv{n}", 2, 1), Tanh(f"{name}.tanh{n}"))]
        return [replace(convs[0], inputs=("input",)), *convs[1:], GlobalPool(f"{name}.pool")]

    layers = [*tower("fine"), *tower("coarse"), Concat("both", inputs=("fine.pool", "coarse.pool"))]
    architecture = Architecture(InputSpec((1, 8, 8)), layers, task="image")
    for block in blocks_of(architecture)[:-1]:
        assert len({architecture.layers[i].name.split(".")[0] for i in block.span}) == 1


def test_a_small_network_is_not_folded():
    assert blocks_of(FAMOUS["lenet5"].architecture) == ()


def test_a_sequentials_layers_get_labels_and_keep_their_names():
    stages = [[nn.Conv2d(3, 3, 3, padding=1), nn.BatchNorm2d(3), nn.ReLU()] for _ in range(8)]
    for stage in stages[1::2]:
        stage.append(nn.MaxPool2d(2))
    model = nn.Sequential(*(layer for stage in stages for layer in stage), nn.Flatten(), nn.Linear(48, 5))
    labels = labels_of(imported(model))
    assert [labels[name] for name in ("0", "1", "6", "7", "29")] == [
        *("Block 1 · Conv", "Block 1 · Batch norm", "Block 2 · Max pool", "Block 3 · Conv", "Scores")
    ]


def tangle(seed):
    """Any wiring, under awkward names."""
    rng, layers, names = random.Random(seed), [], ["input"]
    words = ["a", "0", "1", "Stem", "Head", "Block 2", "Part 1", "x/y", "", MARKUP[:20]]
    path = []
    for i in range(rng.choice([14, 30, 300])):
        if rng.random() < 0.2:
            path = [*path[: rng.randrange(3)], rng.choice(words)]
        name, back = ".".join([*path, f"n{i}"]), rng.choice(names[-rng.choice([3, 100]) :])
        kind = rng.choice([Conv, Tanh, Add] if seed % 5 else [Tanh, Add])
        if kind is Add:
            layers.append(Add(name, inputs=(names[-1], back)))
        else:
            source = (back if rng.random() < 0.1 else names[-1],)
            layers.append(Conv(name, 1, 1, inputs=source) if kind is Conv else Tanh(name, inputs=source))
        names.append(name)
    return Architecture(
        InputSpec((1, 4, 4)), [*layers, Concat("end", inputs=tuple(names[-2:]))], task="image"
    )


@pytest.mark.parametrize("seed", range(40))
def test_any_network_is_covered_once_by_few_blocks_with_names_of_their_own(seed):
    architecture = tangle(seed)

    def check(blocks, whole, most):
        assert [i for block in blocks for i in block.span] == list(whole)
        assert 2 <= len(blocks) <= most and len({block.name for block in blocks}) == len(blocks)
        for block in blocks:
            assert block.span and block.label and "/" not in block.label
            if block.parts:
                check(block.parts, block.span, MOST_PARTS)
            else:
                assert len(block.span) <= 48

    check(blocks_of(architecture), range(len(architecture.layers)), MOST_BLOCKS + 1)
    labels = labels_of(architecture)
    assert labels.keys() == architecture.shapes.keys() and len(set(labels.values())) == len(labels)
